# frozen_string_literal: true

# Starts RSpec under flakelab's control. It takes the arguments of the `rspec` command.

require 'rspec/core'
require_relative 'flakelab_attempt'
require_relative 'flakelab_whole_run'

# RSpec looks in `spec` by default only when the program has this name.
$PROGRAM_NAME = 'rspec'
RSpec::Core::Runner.disable_autorun!
RSpec::Core::Runner.trap_interrupt

runner = Flakelab::Request::SELECTION_FILE ? Flakelab::WholeRun : Flakelab::Attempt
status = runner.new(RSpec::Core::ConfigurationOptions.new(ARGV)).run($stderr, $stdout).to_i
exit(status) unless status.zero?
