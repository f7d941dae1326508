# A comment.
title: Demo
feature_slug: demo
verdict: SUITABLE
state: WAVE_EXECUTING
critic_report:
  verdict: PASS
quality_gates:
  gates:
  - type: test
    command: 'true'
    required: true
file_ownership:
- file: a.py
  agent: A
  wave: 1
- file: b.py
  agent: B
  wave: 1
- file: c.py
  agent: C
  wave: 2
waves:
- number: 1
  agents:
  - id: A
    task: Do part A.
  - id: B
    task: Do part B.
  base_commit: "4b0858e9d883b08f02013dc918ddda48128e6fe3"
- number: 2
  agents:
  - id: C
    task: Do part C.
  base_commit: "1aa2103b2f02c4bdc1ed8cf8ee8cb3d54e5a14f4"
completion_reports:
  A:
    status: complete
    commit: "f46fdcb85f3ab71e274466f735d993ef6f83b533"
  B:
    status: complete
    commit: "817f973273a6c5badd02048a7219ec1fc4384966"
worktrees_created_at: "2026-12-25T11:15:52Z"
frozen_contracts_hash: "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
frozen_scaffolds_hash: "4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
