#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# In the debug guest: runs the KUnit suites and flattens their nested KTAP into TAP.

set -e -o pipefail

modprobe xpmu_kunit
cat /sys/kernel/debug/kunit/*/results | awk '
	function result(verdict, text) {
		sub(/^ *(not )?ok [0-9]+ (- )?/, "", text)
		print verdict, ++count, "-", text
		if (verdict == "not ok")
			printf "%s", details
		details = ""
	}
	/^    # Subtest: / { suite = $3; case_failed = 0; details = ""; next }
	/^    ok / { sub(/[0-9]+ /, "&" suite "."); result("ok", $0); next }
	/^    not ok / { sub(/[0-9]+ /, "&" suite "."); result("not ok", $0); case_failed = 1; next }
	# A suite that fails to start has no cases.
	/^not ok / { if (!case_failed) result("not ok", $0); next }
	!/^ *(ok |KTAP |1\.\.)/ { details = details "# " $0 "\n" }
	END { print "1.." count + 0 }'
