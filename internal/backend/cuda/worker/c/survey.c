#include "survey.h"

#include "command.h"
#include "loop.h"
#include "operands.h"

enum { HEURISTICS = 32, ALGORITHMS = 128, LIST = 1024, INNER_SHAPES = 5, MOST_CUSTOM = 256 };
/* An algorithm may list millions of combinations and accept none, or tens of thousands. */
enum { MOST_FAILURES = 4000, MOST_FOUND = 4000 };

static struct lt_description description;
static struct lt_layout l[4];

static int limit_alignment(struct lt_preference *preference, int member_alignment) {
    int status = 0;
    for (int i = 0; i < 4 && !status; i++) {
        const int bytes = member_alignment ?: gt_type_bytes(i < 2 ? problem.job.a_type : problem.job.c_type);
        status = REAL(cublasLtMatmulPreferenceSetAttribute)(preference, PREFERENCE_ALIGNMENT_A + i, &bytes, sizeof bytes);
    }
    return status;
}

int ask_heuristics(struct lt_choice *choices, int room, int reductions, int member_alignment) {
    struct lt_preference preference;
    const struct gt_operands o = operands_of(0);
    int count = 0;
    int status = gt_describe(&description, &problem.job, &o) ?: gt_lay_out(l, &problem.job)
        ?: REAL(cublasLtMatmulPreferenceInit_internal)(&preference, sizeof preference)
        ?: REAL(cublasLtMatmulPreferenceSetAttribute)(&preference, PREFERENCE_WORKSPACE, &o.workspace_bytes, sizeof(size_t))
        ?: REAL(cublasLtMatmulPreferenceSetAttribute)(&preference, PREFERENCE_REDUCTIONS, &reductions, sizeof reductions)
        ?: (has_pointers() ? limit_alignment(&preference, member_alignment) : 0)
        ?: REAL(cublasLtMatmulAlgoGetHeuristic)(gpu.handle, &description, l, l + 1, l + 2, l + 3, &preference, room, choices, &count);
    return status ? 0 : count;
}

static void answer_with(const struct lt_algorithm *algorithm) {
    for (int i = 0; i < CONFIG_COUNT; i++) {
        int value = 0;
        REAL(cublasLtMatmulAlgoConfigGetAttribute)(algorithm, i, &value, i >= CONFIG_INNER ? 2 : 4, &(size_t){0});
        answer(value);
    }
}

/* An algorithm that lists nothing takes 0. */
static int list_of(const struct lt_algorithm *algorithm, int attribute, int values[LIST]) {
    size_t bytes = 0;
    __typeof__(cublasLtMatmulAlgoCapGetAttribute) *get = REAL(cublasLtMatmulAlgoCapGetAttribute);
    if (!get(algorithm, attribute, NULL, 0, &bytes) && bytes && bytes <= LIST * sizeof(int) && !get(algorithm, attribute, values, bytes, &bytes))
        return bytes / sizeof(int);
    values[0] = 0;
    return 1;
}

static int init_algorithm(struct lt_algorithm *algorithm, int id) {
    const struct gt_job *j = &problem.job;
    int a = gt_cuda_type(j->a_type), b = gt_cuda_type(j->b_type), out = gt_cuda_type(j->c_type);
    return REAL(cublasLtMatmulAlgoInit)(gpu.handle, gt_compute_type(j), gt_scale_type(j), a, b, out, out, id, algorithm);
}

int is_listed(const int configuration[CONFIG_COUNT]) {
    struct lt_algorithm algorithm;
    int tiles[LIST], count = init_algorithm(&algorithm, configuration[CONFIG_ID]) ? 0 : list_of(&algorithm, CAP_TILES, tiles);
    while (count && tiles[count - 1] != configuration[CONFIG_TILE]) count--;
    return count;
}

static int runs(struct lt_algorithm *algorithm, int tile, int stages, int custom, int cluster, int inner) {
    struct lt_choice choice;
    return !(gt_configure(algorithm, CONFIG_TILE, tile) ?: gt_configure(algorithm, CONFIG_STAGES, stages)
             ?: gt_configure(algorithm, CONFIG_CUSTOM, custom) ?: gt_configure(algorithm, CONFIG_CLUSTER, cluster)
             ?: gt_configure(algorithm, CONFIG_INNER, inner)
             ?: REAL(cublasLtMatmulAlgoCheck)(gpu.handle, &description, l, l + 1, l + 2, l + 3, algorithm, &choice) ?: choice.status);
}

/* Walks tile x stages x custom option in a scattered order, with no cluster or a small one, and any inner shape. */
static void sample(struct lt_algorithm *algorithm, double deadline) {
    static const int clusters[] = {0, 2, 3, 5, 4, 6};
    int tiles[LIST], stages[LIST], custom = 0, found = 0;
    uint64_t tile_count = list_of(algorithm, CAP_TILES, tiles), stage_count = list_of(algorithm, CAP_STAGES, stages);
    REAL(cublasLtMatmulAlgoCapGetAttribute)(algorithm, CAP_CUSTOM_MAX, &custom, sizeof custom, &(size_t){0});
    uint64_t customs = custom < MOST_CUSTOM ? custom + 1 : MOST_CUSTOM, total = tile_count * stage_count * customs;
    for (uint64_t i = 0, checks = 0; i < total && found < MOST_FOUND && (found || checks < MOST_FAILURES) && seconds() < deadline; i++) {
        uint64_t at = i * 2654435761u % total;
        int tile = tiles[at % tile_count], stage = stages[at / tile_count % stage_count], option = at / tile_count / stage_count;
        for (int inner = 0, before = found; inner < INNER_SHAPES && found == before; inner++)
            for (size_t c = 0; c < (inner ? 1 : sizeof clusters / sizeof *clusters); c++, checks++) {
                if (!runs(algorithm, tile, stage, option, clusters[c], inner)) continue;
                answer_with(algorithm);
                found++;
            }
    }
}

void survey(void) {
    const double each = number("seconds");
    const struct gt_job *j = &problem.job;
    struct lt_choice choices[HEURISTICS];
    int ids[ALGORITHMS], count = ask_heuristics(choices, HEURISTICS, integer("reductions"), 0);
    answer(count);
    for (int i = 0; i < count; i++) answer_with(&choices[i].algorithm);
    int compute = gt_compute_type(j), scale = gt_scale_type(j), a = gt_cuda_type(j->a_type), b = gt_cuda_type(j->b_type), out = gt_cuda_type(j->c_type);
    if (REAL(cublasLtMatmulAlgoGetIds)(gpu.handle, compute, scale, a, b, out, out, ALGORITHMS, ids, &count)) count = 0;
    for (int i = 0; i < count && each > 0; i++) {
        struct lt_algorithm algorithm;
        if (init_algorithm(&algorithm, ids[i]) || (has_pointers() && !gt_takes_any_pointers(&algorithm, j))) continue;
        sample(&algorithm, seconds() + each);
    }
}
