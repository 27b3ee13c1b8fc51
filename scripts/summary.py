"""Adds up JUnit reports, and names what failed and what was skipped. With CI=true, a skip counts as a failure."""

import os
import sys
from collections import Counter
from xml.etree import ElementTree


def main(reports: list[str]) -> int:
    passed = failed = 0
    skips: Counter[str] = Counter()
    for report in reports:
        for test in ElementTree.parse(report).iter("testcase"):
            skip = test.find("skipped")
            if test.find("failure") is not None or test.find("error") is not None:
                print(f"failed: {test.get('name')}")
                failed += 1
            elif skip is not None or test.get("status") == "disabled":
                # ctest's report has no reason to give.
                reason = test.get("name") if skip is None or test.get("status") else skip.get("message")
                skips[str(reason)] += 1
            else:
                passed += 1
    for reason, count in sorted(skips.items()):
        print(f"skipped {count}: {reason}")
    if skips and os.environ.get("CI") == "true":
        print("with CI=true, a skipped test is a failure")
        failed += skips.total()
        skips.clear()
    print(f"{passed} passed, {failed} failed" + (f", {skips.total()} skipped" if skips else ""))
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
