// SPDX-License-Identifier: GPL-2.0-or-later
/* What a running recorder or server is asked. */
#include <arpa/inet.h>
#include <pthread.h>

#include "fuzz.h"
#include "userspace/brackets/control.h"
#include "userspace/brackets/family.h"
#include "userspace/serve/access.h"
#include "userspace/serve/listener.h"

/* Not CONTROL_SOCKET, where `xpmu bracket` would find it. */
#define FUZZ_SOCKET "xpmu-fuzz"

static struct sites sites;
static int listener, nr_probes;

/* Probes are counted, and never reach the kernel. */
int __wrap_probes_open(pid_t root __attribute__((unused)),
		       const struct bracket_columns *columns __attribute__((unused)),
		       struct probes **opened)
{
	*opened = NULL;
	return 0;
}

int __wrap_probes_attach(struct probes *probes __attribute__((unused)),
			 int fd __attribute__((unused)),
			 struct symbols_module *module __attribute__((unused)),
			 size_t function __attribute__((unused)))
{
	return nr_probes++;
}

void __wrap_probes_retire(struct probes *probes __attribute__((unused)), int number)
{
	assert(number >= 0);
}

void __wrap_probes_detach(struct probes *probes __attribute__((unused)),
			  int number __attribute__((unused)))
{
	nr_probes--;
}

static void check_warning(const char *message)
{
	assert(message[0]);
}

static void *serve_one(void *capture)
{
	struct control control = { .sites = &sites, .capture = capture };

	control_serve(&control, listener);
	control_settle(&control);
	return NULL;
}

static void ask(const void *request, size_t request_size)
{
	struct sockaddr_un address;
	socklen_t length = xpmu_marks_address(&address, FUZZ_SOCKET, getpid());
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	union {
		struct control_row row;
		struct control_outcome outcome;
	} answer;
	pthread_t recorder;
	ssize_t size;

	assert(fd >= 0 && !connect(fd, (struct sockaddr *)&address, length));
	assert(send(fd, request, request_size, 0) >= 0);
	assert(!pthread_create(&recorder, NULL, serve_one, "a.xpmu"));
	while ((size = recv(fd, &answer, sizeof(answer), 0)) == sizeof(answer.row))
		assert(answer.row.pattern[0] || !strcmp(answer.row.module, "a.xpmu"));
	assert(size == sizeof(answer.outcome) && answer.outcome.error <= 0);
	assert(!answer.outcome.error == !answer.outcome.message[0]);
	pthread_join(recorder, NULL);
	close(fd);
}

/* Each part is a verb and a pattern. A verb from 128 sends as many bytes as the part has. */
void fuzz_control(const __u8 *data, size_t size)
{
	struct input input = { data, size };

	if (!listener)
		listener = family_listen(FUZZ_SOCKET, getpid());
	assert(listener > 0);
	sites = (struct sites){ .root = size % 16 ? getpid() : 0, .warn = check_warning };
	while (input.size) {
		struct input part = take_part(&input), whole = part;
		struct {
			__u32 verb;
			char pattern[sizeof(((struct control_row *)0)->pattern)];
		} request = { .verb = take_number(&part, 1) };

		memcpy(request.pattern, part.data,
		       part.size < sizeof(request.pattern) ? part.size : sizeof(request.pattern));
		if (request.verb < 128)
			ask(&request, sizeof(request));
		else
			ask(whole.data, whole.size);
		sites_scan_file(&sites, "./libprogram.so.1");
	}
	for (int i = 0; i < SITES_MAX_PATTERNS; i++) {
		if (sites.patterns[i].text)
			assert(!sites_remove(&sites, sites.patterns[i].text));
	}
	sites_clear_retired(&sites);
	assert(!nr_probes && !sites.functions);
	sites_free(&sites);
}

/* What is printed reads back as the same address. */
void fuzz_listen(const __u8 *data, size_t size)
{
	char *text = text_of(data, size), printed[SERVE_ADDRESS_SIZE];
	struct serve_address address, again;

	if (serve_address_parse(&address, text)) {
		assert(serve_address_parse(&again, serve_address_format(&address, printed)));
		assert(address.length == again.length);
		assert(!memcmp(&address.any, &again.any, address.length));
		if (address.any.sa_family == AF_INET)
			assert(serve_address_is_local(&address) == !strncmp(printed, "127.", 4));
	}
	free(text);
}

/* It is literal if, and only if, it is localhost or all of it is an address. */
void fuzz_host_header(const __u8 *data, size_t size)
{
	char *text = text_of(data, size);
	bool is_literal = serve_host_is_literal(text);
	size_t length = strlen(text);
	struct in6_addr address;

	if (text[0] == '[' && text[length - 1] == ']') {
		text[length - 1] = '\0';
		assert(is_literal == inet_pton(AF_INET6, text + 1, &address));
	} else {
		assert(is_literal ==
		       (!strcasecmp(text, "localhost") || inet_pton(AF_INET, text, &address)));
	}
	free(text);
}
