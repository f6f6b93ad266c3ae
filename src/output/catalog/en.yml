hard-sleep.title: Fixed wait
hard-sleep.suggestion: A fixed wait races the work. Wait for the condition itself, with a generous deadline.
unseeded-random.title: Unseeded randomness
unseeded-random.suggestion: Each run gets other values, and a failure cannot be replayed. Use a fixed seed or fixed values.
brittle-selector.title: Element found by position
brittle-selector.suggestion: A position shifts when the page renders in another order. Select by role, label or test ID.
over-mock.title: Many mocks in one test
over-mock.suggestion: This many doubles tie the test to the order and shape of calls. Test a smaller unit, or use one fake.
time-dependency.title: Assertion on the real clock
time-dependency.suggestion: A slow machine or a turning clock changes the result. Inject or freeze the clock.

verdict.flaky: flaky
verdict.real_failure: real failure
verdict.transient: transient
verdict.inconclusive: inconclusive
summary.early_exit: flaky, early exit after {runs} of {planned}
summary.flaky: flaky, failed {fails} of {observed}
summary.real_failure: real failure, failed {fails} of {observed}
summary.transient: transient, not reproduced in {observed} runs
summary.transient_once: transient, not reproduced in 1 run
summary.inconclusive: inconclusive, no attempt gave a result
rate.between: fails {estimate} of the time ({low}–{high})
rate.below: fails less than {high} of the time
rate.above: fails more than {low} of the time
percent: "{number}%"

stop.cancelled: Cancelled; this is the result so far.
stop.out_of_time: Stopped at the 60 s budget. More runs would prove more.
stop.inputs_changed: "Stopped: {reason}."
note.errors: "{errors} of {runs} attempts gave no result: {reason}"
note.exit_code: Judged by exit code, so a skip or a filter that matched nothing looks like a pass. Add {{.Report}} to runner.command.
note.passed_in_company: It always fails alone, but has passed with its {company} on the same inputs, so it relies on another test.
note.forked: "{fresh} fresh processes stood behind the forked attempts. A flake that is decided at start-up, such as by a hash seed, is only shown to be below {high}."
note.left_behind: "Left behind: {files}"
