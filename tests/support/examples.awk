# SPDX-License-Identifier: GPL-2.0-or-later
# Prints "PAGE:LINE PLACE COMMAND" for each command in Markdown's sh blocks and in man pages' examples.
# PLACE is where it can run, host or guest, or else why it cannot: setup, service or hardware.

# Only a few programs, in pipes and && lists, with no path that leads out of the current folder.
function is_harmless(text, parts, count) {
	if (text ~ /(^|[ ='"])\/[^ ]|\.\.\/|(^|[ '"])(sudo|insmod|modprobe|apt|apt-get|make)( |$)/)
		return 0
	gsub(/'[^']*'/, "", text)
	for (count = split(text, parts, / (&&|\|) /); count; count--) {
		if (parts[count] ~ /[;<>`&|]|\$\(/ ||
		    parts[count] !~ /^([A-Z_]+=[^ ]+ )*(xpmu|perf|jq|cc|echo|getent|cut|\.\/[^ ]+)( |$)/)
			return 0
	}
	return 1
}

function place_of(text, needs_root) {
	gsub(/"\$\(pidof [a-z]+\)"|2>&1 >\/dev\/null/, "", text)
	# A guest's commands run as root, so sudo is left out there.
	needs_root = sub(/^sudo /, "", text) + sub(/ ?> ?\/sys\/(class|module)\/xpmu\//, " ", text)
	if (!is_harmless(text))
		return "setup"
	if (text ~ /xpmu (daemon|serve)/)
		return "service"
	if (text ~ /(nvidia|amdgpu|mmio|xpmu_mali)_0|libGPUCounters/)
		return "hardware"
	if (needs_root || text ~ /drm_0|gx_0|busy|job|--mode force|xpmu bracket|perf list/)
		return "guest"
	return "host"
}

FNR == 1 { page = FILENAME; sub(/.*\//, "", page); is_man = page !~ /\.md$/; inside = 0 }

/^ *```sh$|^\.EX$/ { inside = 1; has_prompts = 0; next }
/^ *```|^\.EE$/ { inside = 0 }
!inside { next }

is_man {
	gsub(/\\-/, "-"); gsub(/\\\(aq/, "'"); gsub(/\\\(dq/, "\""); gsub(/\\&/, ""); gsub(/\\e/, "\\")
}

{ sub(/^[ \t]+/, "") }

# Where commands have a prompt, the other lines are their output.
command == "" {
	if (sub(/^\$ /, ""))
		has_prompts = 1
	else if (has_prompts || /^(#|$)/)
		next
	start = FNR
}

{ command = command $0 }

!sub(/\\$/, "", command) {
	sub(/[ \t]+# .*/, "", command)
	print page ":" start, place_of(command), command
	command = ""
}
