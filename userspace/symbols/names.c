// SPDX-License-Identifier: GPL-2.0-or-later
/* The names that people know functions by. */
#include <fnmatch.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "module.h"

/* Back references let a short symbol stand for gigabytes. */
#define MAX_NAME 4096
/* Up to here the C++ demangler's stack stays small. Its own limit is below real names. */
#define MAX_MANGLED 8192
#define ELLIPSIS "..."

struct name {
	char text[MAX_NAME + sizeof(ELLIPSIS)];
	size_t length;
	jmp_buf full;
};

static void append(const char *text, size_t length, void *data)
{
	struct name *name = data;

	if (length > MAX_NAME - name->length) {
		memcpy(name->text + name->length, text, MAX_NAME - name->length);
		memcpy(name->text + MAX_NAME, ELLIPSIS, sizeof(ELLIPSIS));
		longjmp(name->full, 1);
	}
	memcpy(name->text + name->length, text, length);
	name->length += length;
	name->text[name->length] = '\0';
}

/* Rust's older scheme also passes for C++, so it is tried first. */
static bool try_demanglers(const char *symbol, int options, struct name *name)
{
	if (setjmp(name->full))
		return true;
	name->length = 0;
	if (rust_demangle_callback(symbol, 0, append, name))
		return name->length;
	name->length = 0;
	return cplus_demangle_v3_callback(symbol, options | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT,
					  append, name) &&
	       name->length;
}

/* Gives @symbol itself, or text in @name. */
static const char *demangle(const char *symbol, int options, struct name *name)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R') ||
	    strlen(symbol) > MAX_MANGLED)
		return symbol;
	return try_demanglers(symbol, options, name) ? name->text : symbol;
}

char *symbols_demangle(const char *symbol)
{
	struct name name;

	return strdup(demangle(symbol, DMGL_PARAMS, &name));
}

static const char *name_by_address(const struct symbols_module *module, size_t function,
				   struct name *name)
{
	snprintf(name->text, sizeof(name->text), "%s+0x%llx", basename(module->info.path),
		 module->info.functions[function].address);
	return name->text;
}

char *symbols_display_name(const struct symbols_module *module, size_t function)
{
	const char *symbol = module->info.functions[function].name;
	struct name name;

	return symbol ? symbols_demangle(symbol) : strdup(name_by_address(module, function, &name));
}

static bool any_spelling(const char *symbol, bool (*test)(const char *name, const void *data),
			 const void *data)
{
	struct name name;
	const char *text;
	size_t length;

	if (test(symbol, data))
		return true;
	text = demangle(symbol, DMGL_PARAMS, &name);
	if (text != symbol)
		return test(text, data) || test(demangle(symbol, 0, &name), data);

	/* The compiler's copies, such as "parse.constprop.0", and versions, as in "glob@@V2". */
	length = strcspn(symbol, ".@");
	if (!length || !symbol[length] || length > MAX_NAME)
		return false;
	snprintf(name.text, length + 1, "%s", symbol);
	return test(name.text, data);
}

bool symbols_any_name(const struct symbols_module *module, size_t function,
		      bool (*test)(const char *name, const void *data), const void *data)
{
	__u64 address = module->info.functions[function].address;
	size_t i = ordered_rank(module->symbols, module->nr_symbols, sizeof(*module->symbols),
				address + 1);
	struct name name;

	if (!module->info.functions[function].name)
		return test(name_by_address(module, function, &name), data);
	while (i-- && module->symbols[i].address == address) {
		if (any_spelling(module->symbols[i].name, test, data))
			return true;
	}
	return false;
}

static bool follows(const char *pattern, const char *place, const char *text)
{
	size_t length = strlen(text);

	return (size_t)(place - pattern) >= length && !strncmp(place - length, text, length);
}

/* As in "f(char*)" and "f(void (*)(int))", but not in "f(*)", "f(int, *)" or "vector<*>". */
static bool is_pointer(const char *pattern, const char *star)
{
	if (star == pattern || !star[1] || !strchr(",)>&* ", star[1]))
		return false;
	return !strchr("(< ", star[-1]) || follows(pattern, star, " (");
}

bool symbols_is_glob(const char *pattern)
{
	for (const char *sign = pattern; (sign = strpbrk(sign, "*?[")); sign++) {
		if (follows(pattern, sign, "operator") && sign[1])
			continue;
		if (*sign == '*' ?
			    !is_pointer(pattern, sign) :
			    *sign == '?' || (sign[1] != ']' && strncmp(sign, "[abi:", 5) != 0 &&
					     strncmp(sign, "[clone ", 7) != 0))
			return true;
	}
	return false;
}

static bool is_equal(const char *name, const void *pattern)
{
	return !strcmp(name, pattern);
}

static bool fits(const char *name, const void *pattern)
{
	return is_equal(name, pattern) || !fnmatch(pattern, name, 0);
}

bool symbols_matches(const struct symbols_module *module, size_t function, const char *pattern)
{
	struct name name;

	/* This tells apart static functions of one name. */
	if (strstr(pattern, "+0x") && !strcmp(pattern, name_by_address(module, function, &name)))
		return true;
	return symbols_any_name(module, function, symbols_is_glob(pattern) ? fits : is_equal,
				pattern);
}

bool symbols_name_matches(const char *symbol, const char *pattern)
{
	return any_spelling(symbol, symbols_is_glob(pattern) ? fits : is_equal, pattern);
}
