// SPDX-License-Identifier: GPL-2.0-or-later
/* xpmu serve */
#include <locale.h>
#include <unistd.h>

#include "counters.h"
#include "driver/model/env.h"
#include "formulas.h"
#include "userspace/serve/serve.h"

static const struct cli_usage usage = {
	.synopsis = "[OPTION...]",
	.description =
		"Serves counters and metrics to Prometheus at /metrics, on " SERVE_DEFAULT_ADDRESS
		" by default.\n"
		"Counters show what other users do, so only root, the serving user and the module's group\n"
		"get values unless you allow more. SIGHUP makes it look for devices; SIGTERM ends it.",
};

static const char *set_address(void *target, const char *text)
{
	return serve_address_parse(target, text) ? NULL :
						   "PORT, IPV4:PORT, [IPV6]:PORT or unix:PATH";
}

int cmd_serve(int argc, char **argv)
{
	struct cli_list events = {}, users = {}, groups = {};
	struct cli_formulas formulas = {};
	enum xpmu_mode mode = XPMU_MODE_DEFAULT;
	struct serve_options serve = {
		.discovery.size = sizeof(serve.discovery),
		.rescan_ns = 30 * XPMU_NS_PER_S,
		.timeout_ns = 10 * XPMU_NS_PER_S,
	};
	const struct cli_option options[] = {
		{ "listen", 0, "ADDRESS",
		  "PORT, IPV4:PORT, [IPV6]:PORT or unix:PATH; port 0 picks one", set_address,
		  &serve.address },
		{ "allow-user", 0, "USER", "give this local user every value; repeatable",
		  cli_append, &users },
		{ "allow-group", 0, "GROUP", "the same for a group's members; repeatable",
		  cli_append, &groups },
		{ "public", 0, NULL, "give every value to whoever can connect", cli_set_flag,
		  &serve.policy.is_public },
		CLI_EVENT_OPTION(&events),
		CLI_METRIC_OPTIONS(&formulas),
		{ "rescan", 0, "S", "look for new devices this often (default: 30)",
		  cli_set_seconds, &serve.rescan_ns },
		{ "timeout", 0, "S", "close a connection after this long (default: 10)",
		  cli_set_seconds, &serve.timeout_ns },
		CLI_CATALOG_OPTIONS(&serve.discovery),
		CLI_MODE_OPTION(&mode),
		{},
	};
	char **operands;
	int error;

	serve_address_parse(&serve.address, SERVE_DEFAULT_ADDRESS);
	operands = cli_parse(argc, argv, &usage, options);
	if (operands[0])
		cli_usage_error("unexpected argument '%s'", operands[0]);
	/* The text format is UTF-8 in any locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	cli_check_catalog(&serve.discovery);
	cli_formulas_open(&formulas, &serve.discovery, METRICS_THIS_MACHINE | METRICS_ALL_TASKS);
	serve.policy = (struct serve_policy){ serve.policy.is_public, users.items, users.count,
					      groups.items, groups.count };
	serve.request = (struct live_request){
		.events = events.items,
		.nr_events = events.count,
		.metrics = formulas.requests.items,
		.nr_metrics = formulas.requests.count,
		.library = formulas.library,
		.session = { sizeof(serve.request.session), XPMU_SESSION_ALL_TASKS, .mode = mode },
	};

	error = serve_run(&serve);
	if (error)
		warnx("%s", xpmu_error());
	/* A vendor library that hangs would hold up the exit handlers. */
	_exit(error == -EINVAL || error == -ENOENT ? EXIT_USAGE : !!error);
}
