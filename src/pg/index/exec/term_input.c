/*
 * term_input.c
 *		Reads a term's input for some items: from the index, from a lookup, or from the table.
 */
#include "postgres.h"

#include "executor/tuptable.h"
#include "utils/datum.h"

#include "pg/index/exec/decimal.h"
#include "pg/index/exec/lookup_table.h"
#include "pg/index/exec/term_input.h"

const Input *
term_input(const Term *term)
{
	if (term->kind == TERM_REMEMBERED)
		term = linitial(term->arguments);
	return term->kind == TERM_INPUT ? term->input : NULL;
}

Column *
term_column(const Term *term, const Scope *scope)
{
	const Input *input = term_input(term);

	return input && (input->plan.kind == INPUT_COLUMN || input->plan.kind == INPUT_ELEMENT) &&
				   !input_field(scope, input)
			   ? scope->columns[input->plan.source]
			   : NULL;
}

static const LookupColumn *
lookup_column(const Input *input, const Scope *scope)
{
	return &scope->lookups[input->plan.source]->table->columns[input->plan.position];
}

uint32
input_class_count(const Input *input, const Scope *scope)
{
	if (input->plan.kind == INPUT_LOOKUP)
		return lookup_column(input, scope)->distinct.count;
	return Max(scope->columns[input->plan.source]->code_count, 1);
}

const uint32 *
input_classes(const Input *input, Items *items)
{
	if (input->plan.kind != INPUT_LOOKUP)
		return items_axis(items, input->plan.source);

	const uint32 *entries = items_axis(items, AXIS_OF_LOOKUP(input->plan.source));
	const uint32 *classes = lookup_column(input, items->scope)->classes;
	uint32 *restrict out = items_buffer(items);

	for (uint32 i = 0; i < items->count; i++)
		out[i] = classes[entries[i]];
	return out;
}

Vector
convert_numerics(Vector vector, Items *items, bool packs)
{
	Datum *values = items_buffer(items);

	for (uint32 i = 0; i < items->count; i++)
		if (vector_is_null(vector, i))
			values[i] = 0;
		else
			values[i] = packs ? pack_numeric(vector.values[i]) : unpack_numeric(vector.values[i]);
	return (Vector){values, vector.nulls};
}

Vector
packed_if_wanted(const Term *term, Vector vector, Items *items)
{
	return term->packed ? convert_numerics(vector, items, true) : vector;
}

static Vector
read_column(const Term *term, Items *items)
{
	const ColumnType *type = &items->scope->types.types[term->input->plan.source];
	Column *column = items->scope->columns[term->input->plan.source];
	const uint32 *codes = items_axis(items, term->input->plan.source);
	Datum *values = items_buffer(items);
	bool *nulls = column->stored.has_null ? items_buffer(items) : NULL;

	if (nulls && !lane_kernels()->find_code(codes, column->stored.value_count, items->count, nulls))
		nulls = NULL;
	if (type->integers)
	{
		column_integers(column, codes, items->count, (int64 *) values);
		return (Vector){values, nulls};
	}

	const Datum *decimals =
		term->packed ? scope_decimals(items->scope, term->input->plan.source, items->count) : NULL;

	for (uint32 i = 0; i < items->count; i++)
		if (decimals)
			values[i] = decimals[codes[i]];
		else if (code_is_null(column, codes[i]))
			values[i] = 0;
		else if (term->packed)
			values[i] = pack_numeric_bytes(column_bytes(column, codes[i]));
		else
			values[i] = datum_of_span(type->value, column_bytes(column, codes[i]));
	return (Vector){values, nulls};
}

static Vector
read_field(const Term *term, const Field *field, Items *items)
{
	const uint32 *codes = items_axis(items, term->input->plan.source);
	Datum *values = items_buffer(items);
	bool *nulls = items_buffer(items);

	for (uint32 i = 0; i < items->count; i++)
	{
		NullableDatum value = field_value(field, codes[i], term->input->plan.position);

		values[i] = value.value;
		nulls[i] = value.isnull;
	}
	return (Vector){values, nulls_if_any(nulls, items->count)};
}

static Vector
read_lookup(const Term *term, Items *items)
{
	const LookupColumn *column = lookup_column(term->input, items->scope);
	const uint32 *classes = input_classes(term->input, items);
	Datum *values = items_buffer(items);
	bool *nulls = items_buffer(items);

	for (uint32 i = 0; i < items->count; i++)
		values[i] = column->values[classes[i]];
	if (!lane_kernels()->find_code(classes, NULL_CLASS, items->count, nulls))
		nulls = NULL;
	return packed_if_wanted(term, (Vector){values, nulls}, items);
}

static Vector
read_table(const Term *term, Items *items)
{
	Scope *scope = items->scope;
	const uint32 *rows = items_axis(items, AXIS_OF_ROWS);
	Datum *values = items_buffer(items);
	bool *nulls = items_buffer(items);

	for (uint32 i = 0; i < items->count; i++)
	{
		TupleTableSlot *row = scope->fetch_row(scope->fetch_context, rows[i]);

		nulls[i] = true;
		values[i] = row ? slot_getattr(row, term->input->plan.position + 1, &nulls[i]) : 0;
		if (!nulls[i])
			values[i] = datumCopy(values[i], term->type.by_value, term->type.length);
	}
	return packed_if_wanted(term, (Vector){values, nulls_if_any(nulls, items->count)}, items);
}

Vector
read_input(const Term *term, Items *items)
{
	switch (term->input->plan.kind)
	{
		case INPUT_COLUMN:
		case INPUT_ELEMENT:
			if (input_field(items->scope, term->input))
				return read_field(term, input_field(items->scope, term->input), items);
			return read_column(term, items);
		case INPUT_LOOKUP:
			return read_lookup(term, items);
		case INPUT_TABLE:
			break;
	}
	return read_table(term, items);
}
