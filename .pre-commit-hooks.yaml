- id: heedful-audit
  name: Audit agent memory and instructions
  description: Stops a commit that puts a secret, or a note that undercuts a rule, in an agent's files.
  entry: heedful audit
  args: [--fail-on, high]
  language: python
  files: (^|/)((AGENTS|CLAUDE|GEMINI|MEMORY)(\.local)?\.md|copilot-instructions\.md|memory\.jsonl?|\.(cursor|cline|windsurf)rules|\.(claude|cursor|clinerules|windsurf)/.*\.mdc?)$
  # One process loads the model once, and compares the files with each other.
  require_serial: true
