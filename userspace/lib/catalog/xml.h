/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An XML file as a tree. */
#ifndef XPMU_LIB_CATALOG_XML_H
#define XPMU_LIB_CATALOG_XML_H

#include <stddef.h>

/* An element, or an attribute, which is a child of its element. @text is trimmed, or NULL. */
struct xpmu_xml {
	struct xpmu_xml *parent;
	struct xpmu_xml *first_child;
	struct xpmu_xml *last_child;
	struct xpmu_xml *next;
	char *text;
	size_t length;
	char name[];
};

int xpmu_xml_load(const char *path, struct xpmu_xml **root);
void xpmu_xml_free(struct xpmu_xml *root);

/* The first child called @name that follows @after, if that is given. @parent may be NULL. */
const struct xpmu_xml *xpmu_xml_child(const struct xpmu_xml *parent, const char *name,
				      const struct xpmu_xml *after);

/* That child's text, or "". */
const char *xpmu_xml_text(const struct xpmu_xml *parent, const char *name);

#endif
