#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `xpmu functions` and its report beside `uftrace record -P .` and `uftrace report`: on an empty
# call, and on three large programs, whose call counts are also compared with callgrind's.
set -eu -o pipefail

programs=$(tests/vm/cache programs)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export XDG_CONFIG_HOME=$work PYTHONHOME=$programs/usr PYTHONHASHSEED=0 PYTHONDONTWRITEBYTECODE=1

xpmu=(xpmu functions --overwrite -o "$work/capture" --)
uftrace=(uftrace record -d "$work/uftrace" -P .)

median() {
	sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# call_ns COMMAND...: the CPU time of one call in the slowest of the program's own threads.
call_ns() {
	for _ in 1 2 3 4 5; do
		"$@" 2>&1 >/dev/null | grep -oP 'ns per call: \K[0-9.]+' | sort -g | tail -n 1
	done | median
}

printf '%-28s %8s %8s %8s %8s\n' "ns for an empty call" plain uftrace xpmu ratio
for threads in 1 2; do
	loop=(calls empty 3000000 "$threads")
	echo "$(call_ns "${loop[@]}") $(call_ns "${uftrace[@]}" "${loop[@]}")" \
		"$(call_ns "${xpmu[@]}" "${loop[@]}")" | awk -v title="$threads thread(s)" \
		'{ printf "  %-26s %8.1f %8.1f %8.1f %8.2f\n", title, $1, $2, $3, ($3 - $1) / ($2 - $1) }'
done

echo "Peak memory and capture size"
for count in 100000 100000000; do
	/usr/bin/time -o "$work/peak" -f %M "${xpmu[@]}" calls empty $count &>/dev/null
	printf '  %11d calls %8d KiB %8d bytes\n' $count "$(<"$work/peak")" "$(stat -c %s "$work/capture")"
done

# time_run NAME COMMAND...: notes its seconds and its result, which is its output and $work/made.
time_run() {
	local TIMEFORMAT=%R name=$1

	shift
	: >"$work/made"
	{ time "$@" >"$work/output" 2>"$work/log"; } 2>>"$work/seconds-$name"
	cat "$work/output" "$work/made" | cksum >>"$work/results"
}

with_xpmu() {
	"${xpmu[@]}" "$@" && xpmu report --table --limit all "$work/capture" >"$work/report"
}

with_uftrace() {
	"${uftrace[@]}" "$@" && uftrace report -d "$work/uftrace" >"$work/report"
}

# Prints "ADDRESS CALLS". Callgrind takes a jump from a function's cold part back into it for a
# call too; its address is then no function's.
callgrind_counts() {
	valgrind --tool=callgrind --callgrind-out-file="$work/callgrind" --demangle=no --separate-recs=1 \
		--dump-instr=yes --compress-pos=no --compress-strings=no "$@" &>/dev/null
	awk -v program="$1" '
		/^ob=/ { object = substr($0, 4) }
		/^cob=/ { called = substr($0, 5) }
		/^calls=/ { if ((called ? called : object) == program) print $2, substr($1, 7); called = "" }
	' "$work/callgrind"
}

# Prints "SYMBOL CALLS", with "skipped" as the calls of a function that is not hooked.
xpmu_counts() {
	"${xpmu[@]}" "$@" &>/dev/null
	xpmu report --json --by function --columns module,symbol,calls "$work/capture" |
		jq -r --arg name "${1##*/}" '.[] | select(.module == $name) | "\(.symbol) \(.calls)"'
	xpmu report --json --skipped "$work/capture" |
		jq -r --arg name "${1##*/}" '.[] | select(.module == $name) | "\(.address) skipped"'
}

# A count that the program's addresses or random numbers change from run to run cannot be compared.
compare_counts() {
	local run

	for run in 1 2 3 4; do
		xpmu_counts "$@" >"$work/counts$run"
	done
	callgrind_counts "$@" >"$work/counts5"
	nm -S "$1" | awk -v details="${DETAILS-}" '
		FNR == 1 { run = files++ }
		# Callgrind does not know symbols without a size.
		!run && NF == 4 && $3 ~ /[tTwW]/ && $4 !~ /\.cold/ {
			sub(/^0+/, "0x", $1)
			if (!($1 in name)) name[$1] = $4
			name[$4] = name[$1]
		}
		run && $1 in name {
			if ($2 == "skipped") is_skipped[name[$1]] = 1
			else if ($2) calls[name[$1], run] += $2
			seen[name[$1]] = 1
		}
		END {
			for (f in seen) {
				if (f in is_skipped) continue
				if (calls[f, 1] == calls[f, 5]) equal++
				else if (calls[f, 1] != calls[f, 2] || calls[f, 1] != calls[f, 3] || calls[f, 1] != calls[f, 4]) varying++
				else { other++; if (details) print "   ", f, calls[f, 1] + 0, calls[f, 5] + 0 }
			}
			printf "  calls as callgrind counts: %d functions; varying between runs: %d; other: %d\n",
				equal, varying, other
		}' - "$work"/counts[1-5]
}

# compare TITLE COMMAND...: they take turns, so that a busy spell of the machine hits all alike.
compare() {
	local plain theirs ours seen

	echo "$1"
	shift
	rm -rf "$work"/{uftrace*,seconds-*,results}
	for _ in 1 2 3 4 5; do
		time_run plain "$@"
		time_run uftrace with_uftrace "$@"
		seen="$(awk 'NR > 2 { calls += $5 } END { print calls }' "$work/report") calls"
		seen+=" in $(du -sk "$work/uftrace" | cut -f1) KiB"
		# Or its writeback would hold up the next run.
		rm -r "$work/uftrace"
		time_run xpmu with_xpmu "$@"
	done
	plain=$(median <"$work/seconds-plain")
	theirs=$(median <"$work/seconds-uftrace")
	ours=$(median <"$work/seconds-xpmu")
	echo "  uftrace saw $seen"
	(($(sort -u "$work/results" | wc -l) == 1)) || {
		echo "  the output differs"
		return 1
	}
	echo "  the same output; $(grep -m 1 -o 'hooked [0-9]* of [0-9]* functions' "$work/log");" \
		"$(grep -o '[0-9]\+ calls' "$work/log") in $(du -k "$work/capture" | cut -f1) KiB"
	echo "$plain $theirs $ours" | awk '{
		printf "  seconds to the report: plain %.2f, uftrace %.2f, xpmu %.2f: %.1f times as fast\n",
			$1, $2, $3, $2 / $3 }'
	compare_counts "$@"
}

cat >"$work/job.py" <<'PYTHON'
import difflib, json, re
old = [json.dumps({f"k{i}": [i * j for j in range(8)]}) for i in range(2500)]
new = [re.sub(r"\d*7", lambda match: str(int(match.group()) + 1), line) for line in old]
print("\n".join(difflib.unified_diff(old, new)), sum(len(json.loads(line)) for line in new * 20))
PYTHON

cat >"$work/parse.py" <<'PYTHON'
import ast, glob, os, zlib
for path in sorted(glob.glob(os.path.dirname(ast.__file__) + "/[a-h]*.py")):
    print(zlib.crc32(ast.unparse(ast.parse(open(path, "rb").read())).encode()))
PYTHON

compare "C, CPython on text" "$programs/bin/python" "$work/job.py"
compare "C, CPython parsing its library" "$programs/bin/python" "$work/parse.py"
compare "C++, the gold linker" "$programs/bin/gold" -r -o "$work/made" --whole-archive \
	"$(g++ -print-file-name=libstdc++.a)" "$(gcc -print-file-name=libc.a)" \
	"$(gcc -print-file-name=libasan.a)" --allow-multiple-definition
compare "Rust, cbindgen" "$programs/bin/cbindgen" -q -l c "$programs"/registry/syn-1*/src/lib.rs
