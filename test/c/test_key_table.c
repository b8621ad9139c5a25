/*
 * test_key_table.c
 *		The table of keys, against an array that is indexed by the number that a key stands for.
 */
#include "check.h"

#include "index/key_table.h"

#define KEY_BYTES_MAX 40
#define BATCH_KEYS 300

typedef struct Model
{
	uint32_t kinds;     /* keys stand for the numbers below this */
	uint32_t hash_mask; /* few bits make hashes collide */
	bool has_spellings; /* a key's last byte does not count */
	uint32_t *numbers;  /* by kind */
	uint32_t *in_order; /* the kinds, by number */
	uint32_t count;
} Model;

/* Keys have every small size, and those of one size differ in one byte, at any place, or in two. */
static HashedKey
key_of_kind(const Model *model, uint32_t kind)
{
	uint32_t size = 2 + kind % (KEY_BYTES_MAX - 1);
	uint32_t rest = kind / (KEY_BYTES_MAX - 1);
	uint8_t *bytes = alloc_zeroed(size + model->has_spellings);
	HashedKey key = {bytes, size, 0};

	bytes[rest % size] = (uint8_t) (1 + rest / size % 128);
	bytes[(rest + 1) % size] = rest / size < 128 ? 0 : (uint8_t) (128 + rest / size / 128);
	keys_hash(&key, 1);
	key.hash &= model->hash_mask;
	if (model->has_spellings)
		bytes[key.size++] = (uint8_t) random_below(3);
	return key;
}

static bool
equal_but_for_spelling(const void *context, HashedKey a, HashedKey b)
{
	CHECK(((const Model *) context)->has_spellings && a.hash == b.hash);
	return a.size == b.size && memcmp(a.bytes, b.bytes, a.size - 1) == 0;
}

static void
check_batch(Model *model, KeyTable *table, bool adds)
{
	uint32_t count = random_below(BATCH_KEYS + 1);
	HashedKey *keys = host_alloc(count * sizeof(HashedKey));
	uint32_t kinds[BATCH_KEYS];
	uint32_t numbers[BATCH_KEYS];

	for (uint32_t i = 0; i < count; i++)
		keys[i] = key_of_kind(model, kinds[i] = random_below(model->kinds));
	if (adds)
		key_table_add(table, keys, count, numbers);
	else
		key_table_find(table, keys, count, numbers);
	for (uint32_t i = 0; i < count; i++)
	{
		if (adds && model->numbers[kinds[i]] == NO_KEY)
		{
			model->in_order[model->count] = kinds[i];
			model->numbers[kinds[i]] = model->count++;
		}
		CHECK(numbers[i] == model->numbers[kinds[i]]);
		host_free((void *) keys[i].bytes);
	}
	CHECK(table->count == model->count);
}

static void
check_order(const Model *model, const KeyTable *table)
{
	size_t place = 0;
	size_t bytes = 0;

	for (uint32_t number = 0; number < model->count; number++)
	{
		HashedKey expected = key_of_kind(model, model->in_order[number]);
		HashedKey key = key_table_next(table, &place);

		CHECK(key.size == expected.size && key.hash == expected.hash &&
			  memcmp(key.bytes, expected.bytes, key.size - model->has_spellings) == 0);
		bytes += key.size;
	}
	CHECK(key_table_memory(table) >= bytes);
}

static void
keys_are_numbered_as_they_come(void)
{
	bool collides = random_below(2);
	Model model = {.kinds = 1 + random_below(collides ? 400 : 20000),
				   .hash_mask = collides ? random_below(4) : UINT32_MAX,
				   .has_spellings = random_below(3) == 0};
	KeyTable table = {.equal = model.has_spellings ? equal_but_for_spelling : NULL,
					  .context = &model};

	model.numbers = host_alloc(model.kinds * sizeof(uint32_t));
	model.in_order = host_alloc(model.kinds * sizeof(uint32_t));
	for (int life = 0; life < 3; life++)
	{
		memset(model.numbers, 0xFF, model.kinds * sizeof(uint32_t));
		model.count = 0;
		for (uint32_t batch = 0; batch < 4 + model.kinds / 150; batch++)
			check_batch(&model, &table, batch % 3 > 0);
		check_order(&model, &table);
		(life == 0 ? key_table_clear : key_table_free)(&table);
		CHECK(key_table_memory(&table) == 0);
	}
}

int
main(void)
{
	check_run("keys are numbered as they come", keys_are_numbered_as_they_come, 16);
	return check_done();
}
