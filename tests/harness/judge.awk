# SPDX-License-Identifier: GPL-2.0-or-later
# usage: awk -v name=NAME -v totals=FILE -f judge.awk RECORD
#
# Judges what tests/harness/record kept of one program: prints its verdict, its skips and, if it
# failed, its output, and appends "PASSED FAILED SKIPPED" to the totals.

/^# exit [0-9]+ after [0-9]+ s$/ { ended = 1; status = $3; seconds = $5; next }
/^1\.\.[0-9]+$/ { planned = substr($0, 4) + 0; next }
/^ok .*# SKIP/ {
	skipped++
	sub(/^ok [0-9]+ (- )?/, "")
	sub(/ ?# SKIP ?/, ": ")
	skips = skips "     skipped " $0 "\n"
	next
}
/^ok / { passed++; next }
/^not ok / { failed++ }
/./ { output = output "     " $0 "\n" }

END {
	ran = passed + failed + skipped
	if (!ended)
		problem = NR ? "did not finish" : "did not run"
	else if (status == 124)
		problem = "timed out"
	else if (status && !failed)
		problem = "exited with status " status
	else if (!ran)
		problem = "reported no results"
	else if (ran != planned)
		problem = "planned " planned + 0 " results but reported " ran
	if (problem)
		failed++

	printf "%-4s %s (%d of %d, %d s)%s\n", failed ? "FAIL" : passed ? "ok" : "skip", name,
		passed, passed + failed + skipped, seconds, problem ? ": " problem : ""
	printf "%s%s", skips, failed ? output : ""
	print passed + 0, failed + 0, skipped + 0 >>totals
}
