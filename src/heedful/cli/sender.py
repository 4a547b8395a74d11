"""The process that sends what a webhook is still owed, after the one that left the request has ended."""

import json
import sys

from heedful.store import send_owed

if __name__ == "__main__":
    send_owed(**json.load(sys.stdin))
