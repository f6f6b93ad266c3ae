require 'timeout'

SHORT = 0.05
waits = [
  -> { sleep SHORT },
  -> { Mutex.new.then { |lock| lock.synchronize { ConditionVariable.new.wait(lock, SHORT) } } },
  -> { Thread.new { sleep }.join(SHORT) },
  -> { IO.select([IO.pipe.tap { |ends| $open = ends }.first], nil, nil, SHORT) },
  -> { Timeout.timeout(SHORT) { sleep } rescue Timeout::Error }
]

raise 'the date is real' unless [2001, 2041].include?(Time.now.year)

waits.each do |wait|
  began = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  wait.call
  raise "#{wait} ended early" if Process.clock_gettime(Process::CLOCK_MONOTONIC) - began < SHORT / 2
end
