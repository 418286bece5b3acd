/* The input types that the templates have code for. TYPE is a code of enum gt_type, which the preprocessor cannot read. */
#define IS_F64 (TYPE == 1)
#define IS_F16 (TYPE == 2)
#define IS_BF16 (TYPE == 3)
#define NARROW (IS_F16 || IS_BF16)

#if TYPE != 0 && !IS_F64 && !NARROW
#error no code for this type
#endif
