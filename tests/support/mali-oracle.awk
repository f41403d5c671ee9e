# SPDX-License-Identifier: GPL-2.0-or-later
# usage: awk -v key=DATABASE_KEY -v seed=N -f mali-oracle.awk COUNTERINFO.xml...
#
# Writes an awk program in which each of one GPU's entries in Arm's database is a function: an
# equation is its own text with "()" after each name, and a counter is a random number. The program
# prints "input,NAME,VALUE" and "derived,NAME,VALUE". Nothing here comes from xpmu.

BEGIN {
	RS = "</CounterInfo>"
	srand(seed)
	define("MALI_CONFIG_SHADER_CORE_COUNT", 1 + int(16 * rand()), "input")
	define("MALI_CONFIG_L2_CACHE_COUNT", 1 + int(4 * rand()), "input")
	define("MALI_CONFIG_EXT_BUS_BYTE_SIZE", 16 * (1 + int(2 * rand())), "input")
	define("MALI_CONFIG_TIME_SPAN", sprintf("%.4f", 0.1 + rand()), "input")
	for (sign = 0; sign < 2; sign++) {
		printf "function %s(a, b, c, d, e, f, g, h, i, j, k, l) {\n", sign ? "max" : "min"
		for (n = 2; n <= 12; n++) {
			other = substr("abcdefghijkl", n, 1)
			printf "if (%s != \"\" && %s %s a) a = %s\n", other, other, sign ? ">" : "<", other
		}
		print "return a }"
	}
}

function define(name, body, kind) {
	printf "function %s() { return %s }\n", name, body
	printf "BEGIN { printf \"%s,%s,%%.17g\\n\", %s() }\n", kind, name, name
}

function element(tag,    from, to) {
	from = index($0, "<" tag ">") + length(tag) + 2
	to = index($0, "</" tag ">")
	return to ? substr($0, from, to - from) : ""
}

index($0, "<GPU>" key "</GPU>") {
	equation = element("Equation")
	gsub(/[ \t\r\n]+/, " ", equation)
	gsub(/M[Aa][Ll][Ii][A-Za-z0-9_]*/, "&()", equation)
	if (equation)
		define(element("MachineName"), equation, "derived")
	else
		define(element("MachineName"), 1 + int(1e9 * rand()), "input")
}
