# What Tensile 4.44 does with a key on loading. Defaults are listed by value; false is 0 and true is 1.
problemType:
- default: 0
  keys: [AllowNoFreeDims, Batched, ComplexConjugateA, ComplexConjugateB, Fp16AltImpl, Fp16AltImplRound,
    Fp8NoPackUpConversion, HighPrecisionAccumulate, SilentHighPrecisionAccumulate, StochasticRounding,
    TileAwareSelection, TransposeA, UseInitialStridesAB, UseInitialStridesCD]
- {default: 1, keys: [Fp32toFp8SWClip, StridedBatched, TransposeB, UseBeta]}
- default: []
  keys: [ConvolutionConfig, MirrorDimsA, MirrorDimsB, SetConstStrideA, SetConstStrideB, ZeroPadA, ZeroPadB]
- {default: GEMM, keys: [OperationType]}
- {default: 2, keys: [NumIndicesC]}
- {default: [0, 2], keys: [IndexAssignmentsA]}
- {default: [1, 2], keys: [IndexAssignmentsB]}

# LdcEqualsLdd is left out: a kernel from before that key is not the same as its massaged twin.
solution:
- default: 0
  keys: [1LDSBuffer, AssertAlphaValue, AssertBetaValue, AssertCEqualsD, AtomicAddC, CheckDimOverflow,
    CheckTensorDimAsserts, ClusterLocalRead, DebugStreamK, DirectToLdsA, DirectToLdsB, DirectToVgprA, DirectToVgprB,
    DisableAtomicFail, DisableKernelPieces, DisableVgprOverlapping, ExtraLatencyForLR, ExtraMiLatencyLeft,
    Fp16AltImpl, Fp16AltImplRound, FractionalLoad, GlobalSplitUAtomicAdd, GlobalSplitUWorkGroupMappingRoundRobin,
    GroupLoadStore, InterleaveAlpha, LoopDoWhile, MIArchVgpr, MinVgprNumber, NoReject, NonTemporalA, NonTemporalB,
    NonTemporalC, NonTemporalD, NumElementsPerBatchStore, PackBatchDims, PackSummationDims, PersistentKernel,
    PersistentKernelAlongBatch, PrefetchAcrossPersistent, PrefetchAcrossPersistentMode, PreloadKernelArguments,
    ReplacementKernel, SourceSwap, StaggerUMapping, StoreCInUnroll, StoreCInUnrollExact, StoreCInUnrollPostLoop,
    StorePriorityOpt, StoreRemapVectorWidth, StoreSyncOpt, StreamK, StreamKAtomic, StreamKXCCMapping,
    SuppressNoLoadLoop, ThreadSeparateGlobalReadA, ThreadSeparateGlobalReadB, TransposeLDS, UnrollIncIsDepthU,
    UnrollMajorLDSA, UnrollMajorLDSB, UnrollMemFence, UseInstOffsetForGRO, VgprForLocalReadPacking,
    WaveSeparateGlobalReadA, WaveSeparateGlobalReadB]
- default: 1
  keys: [AggressivePerfMode, AssertFree0ElementMultiple, AssertFree1ElementMultiple, AssertSummationElementMultiple,
    BufferLoad, BufferStore, DepthULdsDivisor, ExpandPointerSwap, GlobalRead2A, GlobalRead2B,
    GlobalReadCoalesceGroupA, GlobalReadCoalesceGroupB, GlobalReadCoalesceVectorA, GlobalReadCoalesceVectorB,
    GlobalReadPerMfma, GlobalSplitU, GlobalSplitUSummationAssignmentRoundRobin, InnerUnroll, LocalDotLayout,
    LocalRead2A, LocalRead2B, LocalWrite2A, LocalWrite2B, LoopTail, MacroTileShapeMin, NumLoadsCoalescedA,
    NumLoadsCoalescedB, OptNoLoadLoop, OptPreLoopVmcnt, PackFreeDims, PrefetchGlobalRead, PrefetchLocalRead,
    ScheduleGlobalRead, ScheduleIterAlg, ScheduleLocalWrite, StoreCInUnrollInterval, Use64bShadowLimit]
- default: -1
  keys: [AssertAIGreaterThanEqual, AssertAILessThanEqual, AssertMinApproxSize, DepthU, GlobalLoadVectorWidthA,
    GlobalLoadVectorWidthB, GlobalReadVectorWidth, LdsBlockSizePerPadA, LdsBlockSizePerPadB, LdsPadA, LdsPadB,
    LocalReadVectorWidth, LocalWritePerMfma, PerformanceSyncLocation, PerformanceWaitCount, PerformanceWaitLocation,
    StoreVectorWidth, UseSgprForGRO, VectorAtomicWidth, VectorStore, VectorWidth, VectorWidthB]
- default: {}
  keys: [AssertSizeEqual, AssertSizeGreaterThan, AssertSizeLessThan, AssertSizeMultiple, AssertStrideAEqual,
    AssertStrideBEqual, AssertStrideCEqual, AssertStrideDEqual]
- {default: 256, keys: [MaxVgprNumber, MinKForGSU, StaggerUStride]}
- {default: 2, keys: [MagicDivAlg, PackGranularity]}
- {default: 64, keys: [MacroTileShapeMax, WavefrontSize]}
- {default: "", keys: [CustomKernelName, MemoryModifierFormat]}
- {default: "Branch", keys: [EdgeType]}
- {default: "Source", keys: [KernelLanguage]}
- {default: 40, keys: [MaxOccupancy]}
- {default: 32, keys: [StaggerU]}
- {default: "SingleBuffer", keys: [GlobalSplitUAlgorithm]}
- {default: [16, 16, 1], keys: [WorkGroup]}
- {default: "B", keys: [WorkGroupMappingType]}
- {default: 8, keys: [WorkGroupMapping]}
- {default: [4, 4], keys: [ThreadTile]}
- {default: "FMA", keys: [MACInstruction]}
- {default: [], keys: [MatrixInstruction]}
- {default: "Auto", keys: [ForceStoreSC1]}

# Worked out again from the other keys, as is every key that starts with an underscore.
derived: [AssignedDerivedParameters, AssignedProblemIndependentDerivedParameters, CodeObjectVersion, DirectToLds,
  EnableF32XdlMathOp, EnableMatrixInstruction, EnableMatrixInstructionStore, GlobalWriteVectorWidth,
  GuaranteeNoPartialA, GuaranteeNoPartialB, ISA, LSCA, LSCB, LSPA, LSPB, LVCA, LVCB, LVPA, LVPB, LdsInitCVgprs,
  LdsNumElements, LdsNumElementsAlignedA, LdsNumElementsAlignedB, LdsOffsetA, LdsOffsetA_Blk, LdsOffsetB,
  LdsOffsetB_Blk, LocalSplitU, LocalWriteUseSgprA, LocalWriteUseSgprB, LoopIters, LoopUnroll, MFMA_BF16_1K,
  MIInputPerThread, MIOutputVectorWidth, MIRegPerOut, MIWaveTileA, MIWaveTileB, MacroTileA, MacroTileB,
  NoLdsWriteCode, NoTailLoop, NumElementsPerThread, NumGlobalWriteVectorsPerThread, NumLoadsA, NumLoadsB,
  NumLoadsPerpendicularA, NumLoadsPerpendicularB, NumThreads, PackedC0IdxChars, PackedC0IndicesX, PackedC1IdxChars,
  PackedC1IndicesX, SplitGlobalRead, SubGroup0, SubGroup1, SubGroupA, SubGroupB, ThreadTile0, ThreadTile1,
  ThreadTileA, ThreadTileB, Valid, VectorWidthA, allowLRVWforTLUandMI, fractionalPerpOverhangA,
  fractionalPerpOverhangB]
