#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# `xpmu serve` on loopback, with made-up GPUs, curl and Debian's Prometheus.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/machine.sh
. "$XPMU_SOURCE/tests/support/machine.sh"
# shellcheck source=tests/support/mali.sh
. "$XPMU_SOURCE/tests/support/mali.sh"
# shellcheck source=tests/support/serve.sh
. "$XPMU_SOURCE/tests/support/serve.sh"

gpu=0000:03:00.0
hwmon=hwmon/hwmon0
curl=(curl -q --silent --show-error --globoff --noproxy '*' --max-time 60)
as=()

add_radeon() {
	gpu_add "${1:-0}" "${2:-$gpu}" amdgpu $hwmon/{temp1_input=54500,power1_input=187000000} \
		$hwmon/{energy1_input=7000000,freq1_input=2400000000}
}

setup() {
	machine_init sys
	add_radeon
}

start() {
	serve_start "${in_machine[@]}" xpmu serve --listen 127.0.0.1:0 "$@"
}

# As the user in $as.
scrape() {
	if [[ $address == unix:* ]]; then
		run "${as[@]}" "${curl[@]}" --unix-socket "${address#unix:}" http://localhost/metrics
	else
		run "${as[@]}" "${curl[@]}" "http://$address/metrics"
	fi
	assert_equal "$status" 0 "curl's status"
}

# code_is CODE CURL_ARGUMENT...
code_is() {
	assert_equal "$("${curl[@]}" -o /dev/null -w '%{http_code}' "${@:2}")" "$1" "the reply to ${*:2}"
}

# serves VALUES NAME [TEXT]
serves() {
	scrape
	[[ $(series "${@:2}") == "$1" ]]
}

prometheus_bin() {
	echo "$("$XPMU_SOURCE/tests/vm/cache" prometheus)/usr/bin"
}

assert_promtool_accepts() {
	"$(prometheus_bin)/promtool" check metrics <<<"$stdout"
	assert_equal "$(sed -n '/^#/!s/ [^ ]*$//p' <<<"$stdout" | sort | uniq -d)" "" "a repeated series"
}

become_nobody() {
	((!EUID)) || skip "only root can be another user"
	as=(setpriv --reuid nobody --regid nogroup --clear-groups)
}

test_values_come_in_base_units_with_their_identity() {
	local labels="simulated=\"false\",device=\"sensors_0\",provider=\"sensors\",gpu=\"$gpu\""

	start -e sensors_0 -M 'twice=2 * sensors_0.temperature'
	gpu_set $gpu $hwmon/energy1_input=9500000
	wait_until 60 serves 2.5 xpmu_gpu_energy_joules_total
	assert_equal "$(series xpmu_gpu_power_watts "$labels,driver=\"amdgpu\",model=\"1002:744c\"")" 187
	assert_equal "$(series xpmu_gpu_graphics_clock_hertz)" 2400000000
	assert_equal "$(series xpmu_gpu_temperature_celsius) $(series xpmu_metric_twice)" "54.5 109"
	assert_equal "$(series xpmu_status 'status="exact"')" "1 1 1 1 1"
	assert_equal "$(series xpmu_withheld_series)" 0
	assert_match "$stdout" '# TYPE xpmu_gpu_energy_joules_total counter'
	assert_promtool_accepts
}

test_a_missing_value_is_absent_and_explained() {
	gpu_set $gpu power/runtime_status=suspended
	start -e sensors_0 -M 'twice=2 * sensors_0.temperature'
	scrape
	assert_no_match "$stdout" 'xpmu_(gpu|metric)_'
	assert_equal "$(series xpmu_status 'status="asleep"')" "1 1 1 1 1"
	serve_stop

	start -e sensors_0.power --mode off
	scrape
	assert_no_match "$stdout" 'xpmu_gpu_'
	assert_match "$stdout" 'counter="power",status="disabled",reason="the mode is off'
}

test_odd_text_is_escaped_in_any_locale() {
	add_radeon 1 $'a"b\\c\xc3\xa9\xff'
	LC_ALL=C start
	scrape
	grep -qF $'gpu="a\\"b\\\\c\xc3\xa9\xef\xbf\xbd"' <<<"$stdout"
	assert_promtool_accepts
}

test_a_whole_catalog_and_its_metrics_are_well_formed() {
	mali_add mali 0x90800000 major 11 minor 37
	serve_start env "LD_PRELOAD=$(type -P mali-model.so)" xpmu serve --listen 0 -e 'mali_0,cpu'
	mali_do 'count 0 0 6 3070000' 'count 3 0 4 2630000' 'count 3 0 7 2430000'
	wait_until 60 serves 1 xpmu_finding 'metric="fpk_util",level="good"'
	assert_within "$(series xpmu_metric_fpk_util_ratio 'simulated="true"')" 0.924 0.001
	assert_equal "$(series xpmu_gpu_active_cycles_total)" 3070000
	assert_promtool_accepts
}

test_totals_survive_a_device_and_new_ones_are_found() {
	start --rescan 0.1
	gpu_set $gpu $hwmon/energy1_input=12000000
	wait_until 60 serves 5 xpmu_gpu_energy_joules_total
	gpu_remove 0 $gpu
	wait_until 60 serves "" xpmu_device_info $gpu
	assert_equal "$(series xpmu_gpu_energy_joules_total)" ""
	assert_equal "$(series xpmu_status 'counter="energy",status="gone"')" 1

	# Another GPU takes the device's name, and must not take its total.
	add_radeon 1 0000:01:00.0
	add_radeon
	wait_until 60 serves "187 187" xpmu_gpu_power_watts
	gpu_set $gpu $hwmon/energy1_input=8000000
	wait_until 60 serves 6 xpmu_gpu_energy_joules_total $gpu
	assert_equal "$(series xpmu_gpu_energy_joules_total 0000:01:00.0)" 0
	assert_promtool_accepts
}

test_another_user_gets_no_values_by_default() {
	local listen listens=(127.0.0.1:0 "unix:$TEST_TMP/socket")

	if grep -qs '^0\{31\}1 ' /proc/net/if_inet6; then
		listens+=('[::1]:0' '[::ffff:127.0.0.1]:0')
	else
		note "IPv6 was left out: the machine has no ::1"
	fi
	for listen in "${listens[@]}"; do
		start --listen "$listen" -e sensors_0 -M 'twice=2 * sensors_0.power'
		as=()
		serves 187 xpmu_gpu_power_watts
		become_nobody
		scrape
		scrape
		assert_no_match "$stdout" 'xpmu_(gpu|cpu|metric|status|finding)'
		assert_equal "$(series xpmu_withheld_series '--allow-user 65534')" 5
		assert_equal "$(grep -c 'withheld 5 .*--allow-user 65534.*--public' "$log")" 1
		serve_stop
	done
	assert_promtool_accepts
}

test_the_administrator_can_let_others_in() {
	local expected option

	become_nobody
	while read -r expected option; do
		start -e sensors_0.power "$option"
		scrape
		assert_equal "$(series xpmu_gpu_power_watts)" "${expected#-}" "with $option, the power"
		serve_stop
	done <<-EOF
		187 --allow-user=nobody
		187 --allow-user=65534
		187 --allow-group=nogroup
		187 --public
		- --allow-group=root
		- --allow-user=no-such-user
	EOF
	grep -q "no user 'no-such-user'" "$log"
}

test_a_client_that_has_left_is_not_taken_for_root() {
	become_nobody
	start -e sensors_0
	kill -STOP "$server"
	defer kill -CONT "$server"
	"${as[@]}" bash -c "printf 'GET /metrics HTTP/1.0\r\n\r\n' >/dev/tcp/${address/://}"
	kill -CONT "$server"
	wait_until 60 grep -q 'withheld 4 .*its user is unknown' "$log"
}

test_only_requests_for_metrics_on_this_host_are_served() {
	start --public
	code_is 200 "http://$address/metrics?x=1"
	code_is 200 --head "http://$address/metrics"
	code_is 200 -H "Host: LocalHost:1" "http://$address/metrics"
	code_is 403 -H "Host: example.invalid" "http://$address/metrics"
	code_is 403 -H "Host: 127.0.0.1.example.invalid:80" "http://$address/metrics"
	code_is 200 -H "Host: [::1]:1" "http://$address/metrics"
	code_is 403 -H "Host: [::1:1" "http://$address/metrics"
	code_is 404 "http://$address/"
	code_is 501 -X DELETE "http://$address/metrics"
	code_is 413 -X GET --data body "http://$address/metrics"
	code_is 400 -H "Padding: $(printf %09000d 0)" "http://$address/metrics"
	serves 187 xpmu_gpu_power_watts
}

# is_closed FD SECONDS
is_closed() {
	local result=0

	read -r -t "$2" -u "$1" || result=$?
	((result == 1))
}

test_idle_connections_make_way() {
	local fds=() fd

	start --timeout 10m
	while ((${#fds[@]} < 70)); do
		exec {fd}<>"/dev/tcp/${address/://}"
		fds+=("$fd")
	done
	serves 187 xpmu_gpu_power_watts
	is_closed "${fds[6]}" 60
	! is_closed "${fds[7]}" 0.1 || fail "more connections were closed than need be"
	serve_stop
}

test_a_slow_request_is_cut_off() {
	local fd tries=0

	trap '' PIPE
	start --timeout 0.5
	exec {fd}<>"/dev/tcp/${address/://}"
	while printf G >&"$fd" && ! is_closed "$fd" 0.1; do
		((++tries < 300)) || fail "the connection is still open"
	done
}

test_it_starts_and_ends_cleanly() {
	local bad socket=$TEST_TMP/socket

	for bad in '' 65536 -1 ::1:80 example.invalid:80 '[127.0.0.1]:80' unix: 127.0.0.1; do
		assert_fails 'takes PORT, IPV4:PORT' timeout 60 xpmu serve --listen "$bad"
	done
	assert_fails "did you mean" timeout 60 xpmu serve --listen 0 -e taks-clock
	assert_equal "$status" 2
	echo kept >"$TEST_TMP/file"
	assert_fails 'already in use' timeout 60 xpmu serve --listen "$TEST_TMP/file"
	assert_equal "$(<"$TEST_TMP/file")" kept

	start --listen "$socket"
	assert_fails 'already in use' timeout 60 xpmu serve --listen "$socket"
	kill -KILL "$server"
	wait "$server" || :
	start --listen "$socket" --rescan 1h
	add_radeon 1 0000:01:00.0
	kill -HUP "$server"
	wait_until 60 serves "187 187" xpmu_gpu_power_watts
	serve_stop
	[[ ! -e $socket ]] || fail "the socket is still there"
}

# answers QUERY VALUE
answers() {
	[[ $("${curl[@]}" "http://$web/api/v1/query" --data-urlencode "query=$1" |
		jq -r '.data.result[0].value[1]') == "$2" ]]
}

find_web() {
	web=$(grep -oP 'msg="Listening on" address=\K\S+' "$TEST_TMP/prometheus.log")
}

test_prometheus_scrapes_it() {
	local prometheus

	prometheus=$(prometheus_bin)/prometheus
	start
	cat >"$TEST_TMP/prometheus.yml" <<-EOF
		scrape_configs: [{job_name: xpmu, scrape_interval: 1s, static_configs: [{targets: ["$address"]}]}]
	EOF
	"$prometheus" --config.file "$TEST_TMP/prometheus.yml" --storage.tsdb.path "$TEST_TMP/data" \
		--web.listen-address 127.0.0.1:0 2>"$TEST_TMP/prometheus.log" &
	defer kill -KILL $!
	wait_until 120 find_web
	gpu_set $gpu $hwmon/energy1_input=49000000
	wait_until 120 answers "xpmu_gpu_energy_joules_total{gpu='$gpu',instance='$address'}" 42
	answers "xpmu_gpu_power_watts and on (device, counter) xpmu_status{status='exact'}" 187
}

run_tests "$@"
