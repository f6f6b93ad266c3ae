require_relative "support/lists"

RATES = {}

RSpec.configure do |config|
  config.filter_run_when_matching :focus
  config.before(:suite) { $is_open = true }
  Kernel.srand config.seed
end
