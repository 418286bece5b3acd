version: "2"
linters:
  default: standard
  disable: [govet] # make lint has just run it.
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    # Imports run one way: see docs/architecture.md.
    depguard:
      rules:
        base:
          list-mode: lax
          files: ["**/internal/base/**", "**/internal/gemm/**", "**/configs/*.go", "!$test"]
          allow: [gemmtune/internal/base, gemmtune/internal/gemm$]
          deny:
            - {pkg: gemmtune, desc: "the lowest layer imports only base"}
        formats:
          list-mode: lax
          files: ["**/internal/tuning/**", "**/internal/format/**", "**/internal/report/**", "!$test"]
          allow: [gemmtune/internal/base, gemmtune/internal/gemm, gemmtune/internal/tuning, gemmtune/internal/format, gemmtune/internal/report]
          deny:
            - {pkg: gemmtune, desc: "tuning, format and report know no back end"}
        backend:
          list-mode: lax
          files: ["**/internal/backend/**", "!$test"]
          deny:
            - {pkg: gemmtune/pipeline, desc: "a back end imports nothing above it"}
            - {pkg: gemmtune/stages, desc: "a back end imports nothing above it"}
            - {pkg: gemmtune/internal/command, desc: "a back end imports nothing above it"}
            - {pkg: gemmtune/internal/executor, desc: "a back end imports nothing above it"}
        backend-interface:
          list-mode: lax
          files: ["**/internal/backend/*.go", "**/internal/backend/native/**", "!$test"]
          deny:
            - {pkg: gemmtune/internal/report, desc: "the interfaces and native know no report"}
        cpu:
          list-mode: lax
          files: ["**/*.go", "!**/internal/backend/cpu/**", "!**/internal/backend/registry/**", "!$test"]
          deny:
            - {pkg: gemmtune/internal/backend/cpu, desc: "ask the registry"}
        cuda:
          list-mode: lax
          files: ["**/*.go", "!**/internal/backend/cuda/**", "!**/internal/backend/registry/**", "!$test"]
          deny:
            - {pkg: gemmtune/internal/backend/cuda, desc: "ask the registry"}
        rocm:
          list-mode: lax
          files: ["**/*.go", "!**/internal/backend/rocm/**", "!**/internal/backend/registry/**", "!$test"]
          allow: [gemmtune/internal/backend/rocm/flags]
          deny:
            - {pkg: gemmtune/internal/backend/rocm, desc: "ask the registry"}
        executor:
          list-mode: lax
          files: ["**/internal/executor/**", "!$test"]
          deny:
            - {pkg: gemmtune/pipeline, desc: "the executor imports nothing above it"}
            - {pkg: gemmtune/stages, desc: "the executor imports nothing above it"}
            - {pkg: gemmtune/internal/command, desc: "the executor imports nothing above it"}
        pipeline:
          list-mode: lax
          files: ["**/pipeline/*.go", "!**/pipeline/carried.go", "!$test"]
          allow: [gemmtune/internal/base, gemmtune/internal/gemm, gemmtune/internal/backend$, gemmtune/internal/backend/registry, gemmtune/internal/backend/rocm/flags, gemmtune/internal/executor$]
          deny:
            - {pkg: gemmtune, desc: "the pipeline knows no stage, report, log or Slurm"}
        stages:
          list-mode: lax
          files: ["**/stages/*/*.go", "!$test"]
          deny:
            - {pkg: gemmtune/stages, desc: "a stage imports no other stage and no command"}
            - {pkg: gemmtune/internal/command, desc: "a stage imports no other stage and no command"}
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
