// SPDX-License-Identifier: LGPL-2.1-or-later
#include <ctype.h>
#include <expat.h>
#include <stdlib.h>

#include "driver/model/env.h"
#include "file.h"
#include "userspace/lib/error.h"
#include "xml.h"

#define MAX_DEPTH 64

/* After a failure, the handlers do nothing. */
struct builder {
	XML_Parser parser;
	const char *refusal;
	unsigned int depth;
	struct xpmu_xml *root;
	struct xpmu_xml *open;
	bool out_of_memory;
};

static void open_node(struct builder *builder, const char *name)
{
	struct xpmu_xml *parent = builder->open, *node;

	node = builder->out_of_memory ? NULL : calloc(1, sizeof(*node) + strlen(name) + 1);
	if (!node) {
		builder->out_of_memory = true;
		return;
	}
	memcpy(node->name, name, strlen(name) + 1);
	node->parent = parent;
	builder->open = node;
	if (!parent) {
		builder->root = node;
		return;
	}
	*(parent->last_child ? &parent->last_child->next : &parent->first_child) = node;
	parent->last_child = node;
}

static void add_text(void *argument, const char *text, int length)
{
	struct builder *builder = argument;
	struct xpmu_xml *node = builder->open;
	char *grown;

	if (builder->out_of_memory)
		return;
	for (; length && !node->length && isspace((unsigned char)*text); text++)
		length--;
	if (!length)
		return;
	grown = realloc(node->text, node->length + length + 1);
	if (!grown) {
		builder->out_of_memory = true;
		return;
	}
	memcpy(grown + node->length, text, length);
	node->text = grown;
	node->length += length;
}

static void close_node(void *argument, const char *name)
{
	struct builder *builder = argument;
	struct xpmu_xml *node = builder->open;

	(void)name;
	if (builder->out_of_memory)
		return;
	while (node->length && isspace((unsigned char)node->text[node->length - 1]))
		node->length--;
	if (node->text)
		node->text[node->length] = '\0';
	builder->open = node->parent;
}

static void refuse(struct builder *builder, const char *why)
{
	builder->refusal = why;
	XML_StopParser(builder->parser, XML_FALSE);
}

static void open_element(void *argument, const char *name, const char **attributes)
{
	struct builder *builder = argument;

	if (++builder->depth > MAX_DEPTH)
		refuse(builder, "elements are nested more than 64 deep");
	open_node(builder, name);
	for (; *attributes; attributes += 2) {
		open_node(builder, attributes[0]);
		add_text(builder, attributes[1], strlen(attributes[1]));
		close_node(builder, attributes[0]);
	}
}

static void close_element(void *builder, const char *name)
{
	((struct builder *)builder)->depth--;
	close_node(builder, name);
}

/* With them, a small file could grow a hundredfold. */
static void start_doctype(void *builder, const char *name, const char *system_id,
			  const char *public_id, int has_declarations)
{
	(void)name, (void)system_id, (void)public_id;
	if (has_declarations)
		refuse(builder, "a DOCTYPE may not declare entities or defaults");
}

static int parse(const struct xpmu_asset *file, struct builder *builder)
{
	XML_Parser parser = XML_ParserCreate(NULL);
	int error = 0;

	if (!parser)
		return xpmu_no_memory();
	builder->parser = parser;
	XML_SetUserData(parser, builder);
	XML_SetStartDoctypeDeclHandler(parser, start_doctype);
	XML_SetElementHandler(parser, open_element, close_element);
	XML_SetCharacterDataHandler(parser, add_text);
	if (XML_Parse(parser, file->data, file->size, true) != XML_STATUS_OK)
		error = xpmu_fail(-EINVAL, "%s:%lu: %s", file->name,
				  (unsigned long)XML_GetCurrentLineNumber(parser),
				  builder->refusal ?: XML_ErrorString(XML_GetErrorCode(parser)));
	XML_ParserFree(parser);
	return builder->out_of_memory ? xpmu_no_memory() : error;
}

int xpmu_xml_load(const char *path, struct xpmu_xml **root)
{
	struct builder builder = {};
	struct xpmu_asset file;
	int error = xpmu_file_read(path, &file);

	if (error)
		return error;
	error = parse(&file, &builder);
	free((char *)file.data);
	if (error)
		xpmu_xml_free(builder.root);
	else
		*root = builder.root;
	return error;
}

void xpmu_xml_free(struct xpmu_xml *root)
{
	/* Children are spliced in after their parent, so that no depth can overflow the stack. */
	for (struct xpmu_xml *node = root, *next; node; node = next) {
		if (node->last_child)
			node->last_child->next = node->next;
		next = node->first_child ?: node->next;
		free(node->text);
		free(node);
	}
}

const struct xpmu_xml *xpmu_xml_child(const struct xpmu_xml *parent, const char *name,
				      const struct xpmu_xml *after)
{
	const struct xpmu_xml *child;

	if (!parent)
		return NULL;
	child = after ? after->next : parent->first_child;
	while (child && strcmp(child->name, name) != 0)
		child = child->next;
	return child;
}

const char *xpmu_xml_text(const struct xpmu_xml *parent, const char *name)
{
	const struct xpmu_xml *child = xpmu_xml_child(parent, name, NULL);

	return child && child->text ? child->text : "";
}
