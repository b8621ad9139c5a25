/*
 * module.c
 *		What happens when the library is loaded: settings and hooks.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "bits/simd.h"
#include "pg/hooks.h"
#include "pg/index/am/am.h"
#include "pg/index/plan/index_paths.h"
#include "pg/runtime/arg.h"

PG_MODULE_MAGIC;

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#endif

PGDLLEXPORT void _PG_init(void);

static void
assign_simd(int level, void *extra)
{
	simd_use((SimdLevel) level);
}

/* Only the levels that this processor has are offered. */
static void
define_simd_setting(void)
{
	static struct config_enum_entry levels[SIMD_LEVELS + 1];
	static int setting;
	int count = 0;

	for (SimdLevel level = 0; level < SIMD_LEVELS; level++)
		if (simd_supported(level))
			levels[count++] = (struct config_enum_entry){simd_name(level), (int) level, false};
	setting = simd_best();
	DefineCustomEnumVariable("bitmap.simd", "Selects the vector instructions that bitmap uses.",
							 "The default is the best that the processor has. "
							 "Every level gives the same results.",
							 &setting, setting, levels, PGC_USERSET, 0, NULL, assign_simd, NULL);
}

static void
define_scan_setting(void)
{
	DefineCustomBoolVariable("bitmap.enable_id_scan",
							 "Enables the planner's use of id scans and probe scans.", NULL,
							 &enable_id_scan, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
}

static void
define_count_setting(void)
{
	DefineCustomBoolVariable("bitmap.rewrite_count_distinct",
							 "Runs count(DISTINCT) of an integer as the size of a bitmap.", NULL,
							 &rewrite_count_distinct, false, PGC_USERSET, GUC_EXPLAIN, NULL, NULL,
							 NULL);
}

static void
define_aggregate_setting(void)
{
	DefineCustomBoolVariable("bitmap.enable_index_aggregate",
							 "Enables the planner's use of bitmap indexes without their tables.",
							 NULL, &enable_index_aggregate, true, PGC_USERSET, GUC_EXPLAIN, NULL,
							 NULL, NULL);
}

static void
define_declined_setting(void)
{
	DefineCustomBoolVariable("bitmap.explain_declined",
							 "Says why a bitmap index does not answer an aggregate.", NULL,
							 &explain_declined, false, PGC_USERSET, 0, NULL, NULL, NULL);
}

/*
 * After an error, such as running out of memory, PostgreSQL calls this again.  No step may run
 * twice, so it resumes at the one that failed.
 */
void
_PG_init(void)
{
	static void (*const steps[])(void) = {define_simd_setting,     define_scan_setting,
										  define_count_setting,    define_aggregate_setting,
										  define_declined_setting, define_index_options,
										  install_planner_hooks,   arg_cache_init};
	static size_t done;

	for (; done < lengthof(steps); done++)
		steps[done]();
	MarkGUCPrefixReserved("bitmap");
}
