EXTENSION = bitmap
MODULE_big = bitmap
PGFILEDESC = "bitmap - compressed sets, filters and counters"
DATA = $(wildcard bitmap--*.sql)

OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*/*.c src/pg/*/*.c src/pg/*/*/*.c src/pg/*/*/*/*.c)))
REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=bitmap --encoding=UTF8 --no-locale
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --load-extension=bitmap --encoding=UTF8 --no-locale

PG_CPPFLAGS = -Isrc
# Only entry points are exported: the server has symbols that begin with bitmap_ and bloom_ too.
PG_CFLAGS = -std=gnu11 -fvisibility=hidden
EXTRA_CLEAN = build

# Nothing here gains from JIT inlining, and bitcode would need the server's own clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

override CFLAGS += -Wno-declaration-after-statement

# These loops are written for the compiler to vectorize.
src/index/lanes.o: override CFLAGS += $(CFLAGS_VECTORIZE)

# The code outside src/pg includes none of the server's headers, and so is told of its assertions.
ifneq ($(shell grep 'define USE_ASSERT_CHECKING' '$(includedir_server)/pg_config.h'),)
override CPPFLAGS += -DBITMAP_ASSERTIONS
endif

$(OBJS): $(wildcard src/*.h src/*/*.h src/pg/*/*.h src/pg/*/*/*.h src/pg/*/*/*/*.h)

# The archive for PGXN, made from the last commit.
DIST = $(EXTENSION)-$(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' META.json)

.PHONY: dist
dist:
	git archive --prefix=$(DIST)/ --output=$(DIST).zip HEAD
