# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Descriptions for make_profile, whose figures can be checked by hand.

markup='</script><img src=x onerror=alert(1)>{{data}}'"'\$(touch owned)"

# A game. main runs for 100 ms: 1000 frames, one of which takes 8 ms, and a recursive parser. mix is
# called by two functions, on two threads and two CPUs. The third counter could not be counted.
describe_game() {
	cat <<-EOF
		counter|instructions|0
		counter|cycles|0
		counter|branch_misses|6|this CPU lacks it
		thread|100|main
		thread|101|audio 1
		thread|102|idle
		function|main|main|/src/my game/main.c|10
		function|Game::frame(int)|_ZN4Game5frameEi|/src/my game/game.cc|20
		function|mix|mix|/src/my game/mix.c|30
		function|parse|parse|/src/my game/parse.c|40
		function|parse_list|parse_list|/src/my game/parse.c|50
		function|Vec::operator[](int)|_ZN3VecixEi|/src/my game/vec.h|60
		function|audio|audio
		function|=$markup||/src/$markup|70
		function|odd|odd||0|a jump lands in its first bytes
		edge|0|0|-1|0|1|100000000|100000000|100000000|9000000|1000|100|3000|50
		edge|0|0|0|1|600|50000|60000|30000000|12000000|300|200|900|400
		edge|0|0|0|1|100|50000|8000000|20000000|8000000|100|100|300|200
		edge|0|1|0|1|300|50000|60000|10000000|4000000|100|100|300|200
		edge|0|0|1|2|1000|20000|40000|30000000|30000000|100|100|600|600
		edge|0|0|1|5|200000|10|900|6000000|6000000|0|0|0|0
		edge|0|0|0|3|1|30000000|30000000|30000000|2000000
		edge|0|0|3|4|10|1000|28000000|28000000|8000000
		edge|0|0|4|3|50|1000|9000000|0|10000000
		edge|0|0|3|2|20|400000|600000|10000000|10000000
		edge|0|0|0|7|1|1|0|1000000|1000000
		edge|1|1|-1|6|1|25000000|25000000|25000000|5000000
		edge|1|1|6|2|500|30000|50000|20000000|20000000
		bucket|0|1|49152|57344|900
		bucket|0|1|49152|57344|90
		bucket|0|1|57344|65536|9
		bucket|0|1|7340032|8388608|1
		bucket|0|2|28672|32768|1020
		bucket|1|2|28672|32768|100
		bucket|1|2|40960|49152|400
		inline|1|clamp|2
		inline|2|clamp|1
		inline|3|peek|5
	EOF
}

# The second of frame's calls was caught, and took 1000 ns. walk is recursive, and the worker's
# buffer was full.
describe_frame() {
	cat <<-EOF
		counter|instructions|0
		run|1000000|0|3
		thread|101|worker
		thread|100|main
		function|main|main|/src/main.c|10
		function|frame|frame|/src/main.c|20
		function|input|input|/src/main.c|30
		function|walk|walk|/src/main.c|40
		function|$markup
		call|0|2|4|-1|3|400|1100|600|60
		call|0|2|2|0|0|500|700|150|15
		call|1|0|0|-1|3|0|1100|1000|100
		call|1|0|1|2|0|0|1100|1000|100
		call|1|0|2|3|0|10|120|100|10
		call|1|0|3|3|0|130|560|400|40
		call|1|0|3|5|4|200|510|300|30
		call|1|1|3|3|0|600|910|300|30
		call|1|3|2|3|0|950|1010|50|5
		gap|0|400
	EOF
}
