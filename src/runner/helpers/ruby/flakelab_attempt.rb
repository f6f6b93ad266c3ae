# frozen_string_literal: true

require_relative 'flakelab_coverage'
require_relative 'flakelab_examples'
require_relative 'flakelab_fork'
require_relative 'flakelab_journal'
require_relative 'flakelab_lineup'
require_relative 'flakelab_order'
require_relative 'flakelab_seeds'
require_relative 'flakelab_target'

module Flakelab
  # A journal that also applies and notes what concerns only the test being judged.
  class AttemptJournal < Journal
    attr_writer :conditions

    def started(example)
      super
      return unless target?(example)

      @conditions.rewind_clock
      @position = Generator.position
    end

    def finished(example)
      Journal.leave_mark('drawn') if target?(example) && Generator.position != @position
      super
    end

    private

    def target?(example)
      entries[example]&.file == Request::TEST_FILE && entries[example].name == Request::TEST_NAME
    end
  end

  # Runs one test, alone or after others. As a warm process, it does so in a fork on each request.
  class Attempt < RSpec::Core::Runner
    def run(err, out)
      @forker = Forker.new if Request::GO_PIPE
      @generator = Generator.new(configuration, Conditions.new.random_seed)
      @journal = AttemptJournal.new(configuration)
      load_specs(err, out)
      return exit_code if world.wants_to_quit

      find_tests
      @forker ? serve : attempt
    end

    private

    def load_specs(err, out)
      # rspec-retry would hide a first failure, and the project's formatters may write files.
      ENV['RSPEC_RETRY_RETRY_COUNT'] = '1'
      options.options.delete(:formatters)
      configure(err, out)
      configuration.load_spec_files unless world.wants_to_quit
      @generator.note_loading
      override_settings
    end

    def override_settings
      configuration.force(fail_fast: false, dry_run: false)
      world.inclusion_filter.delete(:focus)
      Coverage.lift_thresholds
    end

    def find_tests
      examples = Examples.new(world)
      targets = Target.new(examples) { |example| run_in_order([example]) }.find
      @lineup = Lineup.new(world, examples, targets, @journal)
      @lineup.write_listing(Request::LISTING_FILE, Conditions.new.root) if Request::LISTING_FILE
    end

    def serve
      Forker.refuse('the test was not found') if @lineup.targets.empty?
      Forker.refuse(@generator.obstacle) if @generator.obstacle
      # These would load in every fork.
      configuration.formatter_loader.setup_default(configuration.output_stream, configuration.deprecation_stream)
      RSpec::Core::Profiler.name
      @forker.serve { attempt }
    end

    def attempt
      conditions = @journal.conditions = Conditions.new
      examples = @lineup.examples_under(conditions)
      @generator.reset(conditions.random_seed, is_fork: !@forker.nil?)
      conditions.wait_for_other_copies
      run_in_order(examples)
    end

    def run_in_order(examples)
      has_passed = configuration.reporter.report(examples.size) do |reporter|
        configuration.with_suite_hooks { Pass.for(examples).map { |pass| pass.run(reporter) }.all? }
      end
      exit_code(has_passed)
    end
  end
end
