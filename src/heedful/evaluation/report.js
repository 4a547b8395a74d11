const [packet, strategy, outcome, search, shown] = ["packet", "strategy", "outcome", "search", "shown"].map((id) =>
  document.getElementById(id),
);
const scenarios = [...document.querySelectorAll(".scenario")];

function filter() {
  for (const overview of document.querySelectorAll(".overview")) {
    overview.hidden = overview.dataset.packet !== packet.value;
  }
  const text = search.value.trim().toLowerCase();
  for (const scenario of scenarios) {
    for (const part of scenario.querySelectorAll("[data-strategy]")) {
      part.hidden = strategy.value !== "" && part.dataset.strategy !== strategy.value;
    }
    const fits = (row) => !row.hidden && (!outcome.value || row.dataset.marks.split(" ").includes(outcome.value));
    scenario.hidden = !(
      (!packet.value || scenario.dataset.packet === packet.value) &&
      scenario.querySelector("summary").textContent.toLowerCase().includes(text) &&
      [...scenario.querySelectorAll("[data-marks]")].some(fits)
    );
  }
  shown.textContent = `${scenarios.filter((one) => !one.hidden).length} of ${scenarios.length}`;
}

document.addEventListener("input", filter);
// A browser restores the filters' values after the script has run.
window.addEventListener("pageshow", filter);
filter();
