# SPDX-License-Identifier: GPL-2.0-or-later
# usage: awk -v header=FILE -v source=FILE -f registry.awk vulkan_core.h vk.xml
#
# Writes the part of the layer that follows from the Vulkan registry: the table of device calls, a
# recorder and a player for every vkCmd*, and deep copies of the structures that those take.
# injected/generated.h declares it. The header says what exists; the registry says how long arrays
# are.

BEGIN {
	# Copied besides the commands' arguments.
	roots = "VkGraphicsPipelineCreateInfo VkSamplerCreateInfo VkRenderPassCreateInfo" \
		" VkRenderPassCreateInfo2"
	# Objects that a program may destroy while a copy still names them.
	held["VkPipelineLayout"] = held["VkRenderPass"] = held["VkShaderModule"] = 1
	# What the registry leaves to prose: when a pointer is read, and the lengths of inner arrays.
	only["VkWriteDescriptorSet.pImageInfo"] = "descriptor_is_image(s->descriptorType)"
	only["VkWriteDescriptorSet.pBufferInfo"] = "descriptor_is_buffer(s->descriptorType)"
	only["VkWriteDescriptorSet.pTexelBufferView"] = "descriptor_is_texels(s->descriptorType)"
	inner["ppGeometries"] = inner["ppUsageCounts"] = "1"
	inner["ppBuildRangeInfos"] = inner["ppMaxPrimitiveCounts"] = "s->pInfos[i].geometryCount"
	opaque["pCheckpointMarker"] = 1
}

function attribute(name) {
	if (!match($0, " " name "=\"[^\"]*\""))
		return ""
	return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

function element(name) {
	match($0, "<" name ">[^<]*<")
	return substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 3)
}

function add_field(owner,    key, text) {
	sub(/<comment>.*<\/comment>/, "")
	key = owner SUBSEP (++fields[owner])
	field_type[key] = element("type")
	field_name[key] = element("name")
	field_stride[key] = attribute("stride")
	field_selector[key] = attribute("selector")
	field_selection[key] = attribute("selection")
	field_length[key] = attribute("altlen") != "" ? attribute("altlen") : attribute("len")
	sub(/,.*/, "", field_length[key])
	if (field_name[key] == "sType" && attribute("values") in declared)
		tag[owner] = attribute("values")
	text = $0
	gsub(/<[^>]*>/, "", text)
	gsub(/[ \t]+/, " ", text)
	sub(/^ /, "", text)
	field_text[key] = text
	field_stars[key] = gsub(/\*/, "", text)
}

FNR == NR {
	if ($0 ~ /^typedef (struct|union) Vk[A-Za-z0-9]* \{/)
		declared[$3] = 1
	else if (match($0, /\*PFN_vk[A-Za-z0-9]*/))
		declared[substr($0, RSTART + 5, RLENGTH - 5)] = 1
	else if ($1 ~ /^VK_STRUCTURE_TYPE_/ && previous !~ /^#ifdef VK_ENABLE_BETA/)
		declared[$1] = 1
	previous = $0
	next
}

/ api="vulkansc"/ { owner = /<command |<type / ? "" : owner; next }
/<type .*category="handle".*NON_DISPATCHABLE/ { handle[element("name")] = attribute("objtypeenum") }
/<type .*category="(struct|union)"/ && attribute("name") in declared && !/ alias=/ {
	owner = structs[++struct_count] = attribute("name")
	count = split(attribute("structextends"), names, ",")
	for (i = 1; i <= count; i++)
		extenders[names[i]] = extenders[names[i]] " " owner
}
/<command .*alias=/ && attribute("name") in declared {
	aliases[attribute("alias")] = aliases[attribute("alias")] " " attribute("name")
}
/<proto>/ && element("name") in declared && !(element("name") in result) {
	owner = calls[++call_count] = element("name")
	result[owner] = element("type")
}
/<member[ >]|<param[ >]/ && owner != "" { add_field(owner) }
/^ *<\/(type|command)>/ { owner = "" }

function reach(name,    i, count, list) {
	if (!(name in fields) || name in reached)
		return
	reached[name] = 1
	for (i = 1; i <= fields[name]; i++)
		reach(field_type[name, i])
	count = split(extenders[name], list, " ")
	for (i = 1; i <= count; i++)
		reach(list[i])
}

function is_deep(name,    i) {
	if (name in held)
		return 1
	for (i = 1; name in fields && i <= fields[name]; i++)
		if (field_stars[name, i] || is_deep(field_type[name, i]))
			return 1
	return 0
}

function deepen(type, value) {
	if (type in held)
		return "arena_hold(arena, " handle[type] ", (uint64_t)" value ");"
	return "deepen_" type "(arena, (" type " *)&" value ");"
}

function copy(target, bytes) {
	return target " = arena_copy(arena, " target ", " bytes ");"
}

# The statements that make field number n of *s independent of the program's memory.
function copy_field(name, n,    key, type, field, value, count, size, text, i, item) {
	key = name SUBSEP n
	type = field_type[key]
	field = field_name[key]
	value = "s->" field
	count = field_length[key] == "" ? "1" : field_length[key]
	sub(/[a-z][A-Za-z]*/, "s->&", count)
	size = type == "void" ? "1" : "sizeof(" type ")"

	if (field == "pNext")
		return value " = registry_copy(arena, " value ");"
	if (field_selector[key] != "") {
		for (i = 1; i <= fields[type]; i++)
			if (!field_stars[type, i] && is_deep(field_type[type, i]))
				text = text "if (s->" field_selector[key] " == " field_selection[type, i] \
					") " deepen(field_type[type, i], value "." field_name[type, i]) "\n\t"
		return text
	}
	if (!field_stars[key])
		return is_deep(type) && field_text[key] !~ /\[/ ? deepen(type, value) : ""
	if (field in opaque || name ~ /^VkDeviceOrHostAddress/)
		return ""
	if (field_length[key] == "null-terminated")
		return "if (" value ") " copy(value, "strlen(" value ") + 1")
	if (type ~ /^StdVideo/ || type == "void" && count == "1" ||
	    field_stars[key] > 1 && !(field in inner))
		return "if (" value ") arena->incomplete = true;"
	if (field_stride[key] != "")
		return copy(value, count " ? (" count " - 1) * (size_t)s->" field_stride[key] " + " \
			size " : 0")

	if ((name "." field) in only)
		text = "if (!" only[name "." field] ") " value " = NULL;\n\t"
	if (field_stars[key] > 1) {
		item = "((const " type " **)" value ")[i]"
		text = text copy(value, "(" count ") * sizeof(void *)") "\n\t" \
			"for (size_t i = 0; " value " && i < " count "; i++) {\n\t\t" \
			copy(item, inner[field] " * " size)
		if (is_deep(type))
			text = text "\n\t\tif (" item ") " deepen(type, "*" item)
		return text "\n\t}"
	}
	text = text copy(value, "(" count ") * " size)
	if (is_deep(type))
		text = text "\n\tfor (size_t i = 0; " value " && i < " count "; i++) " \
			deepen(type, value "[i]")
	return text
}

function print_copies(name, first,    i, text) {
	for (i = first; i <= fields[name]; i++)
		if ((text = copy_field(name, i)) != "")
			print "\t" text >source
}

function list(call, first, prefix, typed,    i, text) {
	for (i = first; i <= fields[call]; i++)
		text = text (i > 1 ? ", " : "") (typed ? field_text[call, i] : prefix field_name[call, i])
	return text
}

function print_structs(    i, name) {
	for (i = 1; i <= struct_count; i++)
		if ((name = structs[i]) in reached && is_deep(name))
			print "static inline void deepen_" name "(struct arena *, " name " *);" >source
	for (i = 1; i <= struct_count; i++) {
		if (!((name = structs[i]) in reached && is_deep(name)))
			continue
		print "static inline void deepen_" name "(struct arena *arena, " name " *s)\n{" >source
		print "\t(void)arena, (void)s;" >source
		print_copies(name, 1)
		print "}" >source
	}
	print "bool registry_deepen(struct arena *arena, VkBaseOutStructure *s)\n{" >source
	print "\tswitch (s->sType) {" >source
	for (i = 1; i <= struct_count; i++)
		if ((name = structs[i]) in reached && name in tag)
			print "\tcase " tag[name] ": " deepen(name, "*s") " return true;" >source
	print "\tdefault: return false;\n\t}\n}" >source
	print "size_t registry_size(VkStructureType type)\n{\n\tswitch (type) {" >source
	for (i = 1; i <= struct_count; i++)
		if ((name = structs[i]) in tag)
			print "\tcase " tag[name] ": return sizeof(" name ");" >source
	print "\tdefault: return 0;\n\t}\n}" >source
}

# The layer's code may go on using an extension's name for a command that has become core.
function print_aliases(call,    count, i, names) {
	count = split(aliases[call], names, " ")
	for (i = 1; i <= count; i++) {
		print "#define COMMAND_" substr(names[i], 6) " COMMAND_" substr(call, 6) >header
		print "#define cmd_" substr(names[i], 6) " cmd_" substr(call, 6) >header
		print "#define " substr(names[i], 3) " " substr(call, 3) >header
	}
}

function print_command(call,    short, i, text, field) {
	short = substr(call, 6)
	ids = ids "\tCOMMAND_" short ",\n"
	command_names = command_names "\t\"" call "\",\n"
	plays = plays "\tcase COMMAND_" short ": next->Cmd" short "(buffer" \
		list(call, 2, "((const struct cmd_" short " *)command)->") "); break;\n"

	print_aliases(call)
	print "struct cmd_" short " {\n\tstruct command head;" >header
	print "static " result[call] " VKAPI_CALL hook_" call "(" list(call, 1, "", 1) ")\n{" >source
	print "\tstruct command_buffer *owner = command_buffer_of(commandBuffer);" >source
	print "\tstruct cmd_" short " *s = tape_append(owner, COMMAND_" short ", sizeof(*s));" >source
	print "\tif (s) {\n\tstruct arena *arena = &owner->tape->object.arena;\n\t(void)arena;" >source
	for (i = 2; i <= fields[call]; i++) {
		text = field_text[call, i]
		field = field_name[call, i]
		if (!field_stars[call, i])
			sub(/^const /, "", text)
		print "\t" text ";" >header
		if (text ~ /\[/)
			print "\tmemcpy(s->" field ", " field ", sizeof(s->" field "));" >source
		else
			print "\ts->" field " = " field ";" >source
	}
	print "};" >header
	print_copies(call, 2)
	print "\t}\n\treturn owner->device->next.Cmd" short "(" list(call, 1) ");\n}" >source
}

function destroys(call) {
	return call ~ /^vk(Destroy|Free)/ && fields[call] == 3 && field_type[call, 2] in handle &&
		field_type[call, 3] == "VkAllocationCallbacks"
}

function print_destructor(call,    type) {
	type = field_type[call, 2]
	print "static void VKAPI_CALL hook_" call "(" list(call, 1, "", 1) ")\n{" >source
	print "\tobject_destroy(device, " handle[type] ", (uint64_t)" field_name[call, 2] \
		", pAllocator);\n}" >source
	destructors = destructors "\tcase " handle[type] ": device->next." substr(call, 3) \
		"(device->handle, (" type ")handle, allocator); break;\n"
}

END {
	count = split(roots, names, " ")
	for (i = 1; i <= count; i++)
		reach(names[i])
	for (c = 1; c <= call_count; c++)
		for (i = 2; calls[c] ~ /^vkCmd/ && i <= fields[calls[c]]; i++)
			reach(field_type[calls[c], i])

	print "/* Written by registry.awk. */" >header
	print "/* Written by registry.awk. */\n#include <string.h>" >source
	print "#include \"userspace/vulkan/injected/descriptors.h\"" >source
	print "#include \"userspace/vulkan/injected/tape.h\"" >source
	print_structs()

	for (c = 1; c <= call_count; c++) {
		call = calls[c]
		if (field_type[call, 1] !~ /^Vk(Device|Queue|CommandBuffer)$/)
			continue
		hook = "(PFN_vkVoidFunction)hook_" call
		if (call ~ /^vkCmd/)
			print_command(call)
		else if (destroys(call))
			print_destructor(call)
		else
			hook = "NULL"
		members = members "\tPFN_" call " " substr(call, 3) ";\n"
		# Aliases last: one that the driver offers is enabled, which a core name need not be.
		count = split(call aliases[call], names, " ")
		for (i = 1; i <= count; i++)
			entries = entries "\t{ \"" names[i] "\", offsetof(struct device_calls, " \
				substr(call, 3) "), " hook " },\n"
	}

	print "enum command_id {\n" ids "\tNR_COMMANDS\n};" >header
	print "struct device_calls {\n" members "};" >header
	print "const struct registry_call registry_calls[] = {\n" entries "\t{ 0 },\n};" >source
	print "const char *const registry_command_names[] = {\n" command_names "};" >source
	print "void registry_play(const struct device_calls *next, VkCommandBuffer buffer," >source
	print "\tconst struct command *command)\n{\n\tswitch (command->id) {\n" plays "\t}\n}" >source
	print "void registry_destroy(struct device *device, VkObjectType type, uint64_t handle," >source
	print "\tconst VkAllocationCallbacks *allocator)\n{\n\tswitch (type) {" >source
	print destructors "\tdefault: break;\n\t}\n}" >source
}
