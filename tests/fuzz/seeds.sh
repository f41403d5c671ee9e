# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# seed_TARGET makes that target's first inputs. A form feed separates the files of one input.
# shellcheck disable=SC2016 # the dollar signs are the inputs' own

# Each argument is an input, with printf's escapes.
seed() {
	local text

	for text; do
		printf %b "$text" >"$(mktemp corpus/seed.XXXXXX)"
	done
}

seed_formula() {
	seed 'min(($a / $m) * 100, 100)' 'if(a <= b || !c, -2^.5e1, max(1, 2, 3) ** a)' \
		'first(c, estimate(abs(drm.a)), "cycles:u") != ${sim_0.c} && cycles:u >= elapsed' \
		'x=y+shader_cores, y=drm_0.x/cpu_time, sim_?.*, a/b' "$(printf '(%.0s' {1..70})"
}

seed_metric_yaml() {
	seed 'metrics:\n- {name: x, formula: a / b, unit: J, good: low, max: 9, group: g h, provider: drm}' \
		'metrics:\n- name: y\n  formula: z\n  advice: [{when: value > 1, level: warning, say: Hm.}]
aliases: [{name: z, is: a, times: 2, per_core: false}]\ngauges: [c]'
}

seed_catalog_yaml() {
	local counter='{name: a, block: memory, index: 99, shift: 2, unit: b, aliases: [c], machine_name: D}'

	seed "gpus: [Mali-T1]\ncounters: [$counter]" "gpus: [T1]\ninclude: mali-g77\ncounters: [$counter]"
}

seed_catalog_xml() {
	local gpus='<SupportedGPUs><GPU>K</GPU></SupportedGPUs><GroupName>3 a</GroupName>'

	seed "<L><ProductInfo><Name>Mali-G1</Name><DatabaseKey>K</DatabaseKey></ProductInfo></L>\f\
<L><CounterBlock type='Tiler' bank='0'><Counter name='A' index='4' shift='1'/></CounterBlock></L>\f\
<L><CounterInfo><MachineName>MaliA</MachineName><SourceName>B</SourceName>$gpus\
<SourceAlias>A</SourceAlias><Units>cycles</Units></CounterInfo>\
<CounterInfo><MachineName>MaliB</MachineName><Equation>MaliA / 2</Equation>$gpus</CounterInfo></L>"
}

seed_csv() {
	seed 'gpu_active,100\ncycles,"1,200"\n' '\xef\xbb\xbftitle\r\ntime (s);a;b\r\n0,5;1;2\r\n1;3;4%\r\n' \
		'time_s,cpu,a\n0,0,0\n1,0,5\n1,1,2\n2,0,9\n' \
		'# perf\n1.0,12,,cycles:u,100,50.00,,\n1.0,<not counted>,,instructions,0,0,,\n' \
		'\xff\xfea\0\t\0001\0\n\0'
	head -n 8 "$XPMU_SOURCE/tests/fixtures/capture-v1.csv" >corpus/series
}

seed_selection() {
	seed 'sim_0.jobs,{sim_1.clock,sim_1.energy},sim_?.*' 'cycles:u,cpu.instructions:k,r1a2,jobz'
}

seed_exclusions() {
	seed '# why\nlibc.so*:mem* # hot\n\nns::f(char*, int)\r\n"a b"\nlibfoo.so+0x1a40\n'
}

seed_frame_settings() {
	seed 'repeat: 3\nframes: [1, 5-9]\nvariants: [baseline]\n\f1,4-7' \
		'terms:\n  - {name: t, formula: "1 / 2"}\n\fbaseline+1'
	cp "$XPMU_SOURCE/userspace/catalogs/frames.yaml" corpus
}

seed_fdinfo() {
	seed 'drm-driver:\tx\ndrm-client-id:\t7\ndrm-pdev:\t0000:03:00.0\ndrm-engine-gfx:\t12 ns\n' \
		'drm-engine-capacity-a: 2\ndrm-total-cycles-a: 9\ndrm-maxfreq-a: 5 MHz\n' \
		'drm-resident-vram: 4 KiB\ndrm-memory-gtt: 1 MiB\ndrm-total-a: 0\n'
}

seed_gpu_metrics() {
	local version

	for version in 1.{0..9} 2.{0..4} 3.0; do
		seed "\\x00\\x08\\x0${version/./\\x0}$(printf '%2044s' '')"
	done
}

seed_pmu_sysfs() {
	seed '12\n\f0-3\n\fconfig:0-7,32\n\fconfig1:3\n\fa=0x1ff,b,config2=5\n\f2.3e-10\n\fJoules\n'
}

seed_sensors() {
	seed 'amdgpu\n\f51000\n\f-5\n\fjunction\n\f2450000000\n\fmclk\n\fgt\f1\f9000000000000\f8\factive\f0x1002\f0x73bf'
}

# Replies in turn: the version and the properties, and then what vinstr or kinstr_prfcnt asks for.
seed_kbase() {
	local z='\0\0\0\0' gpu='\xde\0\0\0\0\0\0\x90\x3c\0\0\0\x01\x74\0\0\0\x01\0\x01\0\0\x01'
	local blocks='' items="\0\x20\0\0$z$z$z$z$z$z$z$z$z$z$z$z$z" block

	for block in 0 1 2 3; do
		blocks+="$z$z\\x0$block\0\0\0\x01\0\x40\0"
		items+="\x02\x20\0\0$z\\x0$block\0\0\0$z$z$z$z$z$z$z$z$z$z$z"
	done
	seed "\x0b\0\x20\0\f$gpu\f\0\x04\0\0\f\x01\f" \
		"\x0b\0\x30\0\f$gpu\f\x10\0\0\0\x05\0\0\0\f$blocks\f\x38\0\0\0\0\x10\0\0\f$items\f"
}

seed_uevent() {
	seed 'add@/devices/a\0ACTION=add\0PCI_CLASS=30000\0SUBSYSTEM=drm'
}

seed_maps() {
	seed '400000-401000 r-xp 00001000 fe:00 12   /a b (deleted)\n500000-600000 rw-p 0 00:00 0 [heap]\n'
}

# seed_elf [COMPILER]
seed_elf() {
	local level

	for level in -O0 -O2; do
		"${1:-g++}" $level -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro \
			-Wl,-z,max-page-size=16 -o "corpus/program$level" -xc++ - <<-END
			struct guard { ~guard(); };
			int other(int);
			int catches(int n) { guard g; try { return other(n); } catch (int e) { return e; } }
			int jumps(int n) { return other(n + 1); }
			int loops(int n) { while (n > 3) n = n % 2 ? other(n) : n / 2; return n; }
			int picks(int n) {
				switch (n) {
				case 0: return other(5) + 1; case 1: return other(7) * 3; case 2: return 9;
				case 3: return loops(n); case 4: return jumps(2) - 1; default: throw n;
				}
			}
			void empty() {}
		END
	done
	# Its program headers are at an odd place.
	cp corpus/program-O2 corpus/odd
	printf A | dd of=corpus/odd bs=1 seek=32 conv=notrunc status=none
}

seed_elf_arm64() {
	seed_elf aarch64-linux-gnu-g++
}

# The second has its section headers at an odd place.
seed_debug_file() {
	seed_elf
	strip -o stripped corpus/program-O2
	objcopy --only-keep-debug corpus/program-O2 corpus/debug
	rm corpus/program-*
	cp corpus/debug corpus/odd
	printf '\1' | dd of=corpus/odd bs=1 seek=40 conv=notrunc status=none
}

# One move, and one patch of two bytes.
seed_journal() {
	seed "\1\0\0\0\1\0\0\0$(printf '%36s' '')\2\0abcd"
}

# The device's properties, a state marker, and two presents.
seed_gfxr() {
	local size='\x14\0\0\0\0\0\0\0' one='\x01\0\0\0\0\0\0\0' start present

	start="GFXR\0\0\0\0\0\0\0\0\0\0\0\0$size\x03\0\0\0\x0b\0\x01\0$one$one"
	present="$size\x04\0\0\0\xae\x10\x01\0$one$one"
	seed "$start$present$present" "$start$size\x02\0\0\0\x02\0\0\0$one$one$present"
}

seed_spirv() {
	glslangValidator --quiet -V --stdin -S frag -o corpus/shader <<-END
		#version 450
		layout(binding = 0) uniform sampler2D image;
		layout(location = 0) out vec4 colours[2];
		layout(location = 2) out int number;
		void main() { colours[0] = texture(image, vec2(0)); number = 1; }
	END
}

seed_outline() {
	seed '1 @0 glXChooseVisual(attribList = {GLX_SAMPLES, 4})\n7 @0 glXSwapBuffers(dpy = 1)\n' \
		'3 @1 glStringMarkerGREMEDY("xpmu: samples 4")\n4 @0 glFinish()\n5 @0 glFrameTerminatorGREMEDY()
6 @0 eglMakeCurrent()\n9 @0 glReadPixels() // incomplete\n'
}

# A text, a device, a frame, a draw, a value, a picture, the pass, a note and another frame.
seed_layer() {
	seed '\x02\x01\x01\x84\x01\x2a\x04\x51\0\0\xfc\x18\x03\x06\x01\x28\x06\x10\x03\x04\0\x24\x07\x06\x04\0\xfc\0\x04'\
'\x08\x05\x02\x08\x08\x09\x10\x03\x04\0\xa0\x0a\x01\x01\x04\x03\x06\x01\x50'
}

seed_matrix() {
	seed '\x02\x01\0\x05\x01\x02\x81\x01'
}

# Every command on every stored capture.
seed_capture() {
	local file number=0 command

	for file in "$XPMU_SOURCE"/tests/fixtures/capture*.sql; do
		sqlite3 "$number.xpmu" <"$file"
		for command in {0..26}; do
			seed "$(printf '\\x%02x' $number "$command")"
		done
		number=$((number + 1))
	done
}

# The later ones make the count of used bytes odd, an event 2^30 deep, the flags 255, and both the
# count and the size too large.
seed_ledger() {
	seed '\x08\x02\0\x04' '\x02\0\0\x04' '\x10\x07\0\x79\0' '\x08\x0a\0\x06' \
		'\0\0\0\x71\0\0\x02\0\x79\0'
}

seed_marks() {
	seed '\x08\x02\0\x04'
}

seed_allowlist() {
	seed 'drm/*/8086:*\fdrm\fxe\f8086:e20b\f1.1' 'sim/sim/new/\fsim\fsim\fnew'
}

# tree_of_size BANKS SLOTS COUNTERS: each bank has one of the counters.
tree_of_size() {
	awk -v banks="$1" -v slots="$2" -v counters="$3" 'BEGIN {
		print "reg = <0 0 0 8192>\nxpmu,max-rate = <1000>"
		for (i = 0; i < slots; i++) {
			offsets = offsets " " 4 * i
			selects = selects " " 256 + 4 * i " 255"
		}
		for (i = 0; i < banks; i++)
			printf "bank-b {\nxpmu,offset =%s\nxpmu,select =%s\nevent-e%d {\nxpmu,event = 1\n}\n}\n",
				offsets, selects, i
		for (; i < counters; i++) printf "counter-c%d {\nxpmu,offset = %d\n}\n", i, 4 * i
	}'
}

# The debug guest's blocks. The target first checks that it judges good-* and bad-* as that does.
seed_device_tree() {
	local file nth

	dtc -q "$XPMU_SOURCE/tests/vm/debug.dtso" -I dts -O dtb | dtc -q -I dtb -O dts | awk '
		/^\t\t\t}/ { file = "" }
		file { gsub(/\\0/, "\", \""); sub(/^\t+/, ""); print >file }
		/^\t\t\t(good|bad)-/ && !/-gx@/ { file = $1 }'
	sed 's/^xpmu,high-offset.*/&\nxpmu,latch = "low"/' good-block@* >good-latched
	for file in good-* bad-*; do
		cp "$file" corpus
	done
	for nth in {1..20}; do
		sed "1i fail-nth = <$nth>" good-latched >"corpus/fail-$nth"
	done
	tree_of_size 8 32 1024 >good-at-the-limits
	tree_of_size 9 32 1024 >bad-banks
	tree_of_size 8 33 1024 >bad-slots
	tree_of_size 8 32 1025 >bad-counters
}

seed_reply() {
	local line='0: 00000002 00000000 00010000 0005 01 77 @xpmu-record'

	touch a.xpmu
	seed "$line/12\n\fr\0a.xpmu\fo\0" "$line/1\n$line/2\n\fr\0\x1b[2J\fo\0" "$line/3\n\frx\frxy\fox" \
		"$line/4\n\fo\0\xf3\xff\xff\xffno\x1b" "$line/-5\n\fr\0a.xpmu\fo\0" "$line/\n\fr\0a.xpmu" \
		'\fR\0a\fo\0' '\fo\0\xfe\xff\xff\xff' '\fo\xff' '\fx\0abc'
}

seed_control() {
	seed_elf
	mv corpus/program-O2 libprogram.so.1
	rm corpus/*
	seed '\0\f\3*\f\3libprogram:l[o]ops\f\1\f\4*\f\1' '\2a::b(int)\f\3./lib*:picks(int)\f\3:\f\x80' \
		"\\3$(printf '%1100s' '')\\f\\1" "$(printf '\\3*%s*\\f' {a..z} {A..Z} {0..9} _ - '?')"
}

seed_listen() {
	seed 9478 localhost:0 127.1:65535 '[::ffff:127.0.0.1]:80' '[fe80::1%1]:80' unix:a \
		"/$(printf '%106s' '')"
}

seed_host_header() {
	seed LocalHost 127.0.0.1 '[::1]' '[::ffff:127.0.0.1]' '[::1' 127.0.0.1.invalid
}
