version: 1
tests:
- id: test_shop.py::test_pay
  reason: the gateway is sometimes busy
  owner: sample <sample@example.com>
  added: 2026-12-29T01:52:09.746Z
  expires: 2027-01-28T01:52:09.746Z
  evidence:
    fails: 2
    attempts: 5
    flip_rate: 0.5
  signatures:
  - signature: ea8dd1cf25a374d6c38cb9af9e2f61fa
    message: 'TimeoutError: the gateway is busy'
log:
- at: 2026-12-29T01:52:09.776Z
  action: add
  test: test_shop.py::test_pay
  by: sample <sample@example.com>
  reason: the gateway is sometimes busy
