# frozen_string_literal: true

require_relative 'flakelab_coverage'
require_relative 'flakelab_examples'
require_relative 'flakelab_journal'

module Flakelab
  # The content of the selection file, which plugin/instructions.rs writes.
  class Selection
    def initialize
      content = Json.read(Request::SELECTION_FILE)
      @root = "#{content['root']}/"
      @shard = content['shard']
      @excluded_files = content['excluded_files']
      @has_left_out_a_file = false
      # An example's name may be known only once it has run, so files are chosen whole.
      @only_files = content['only']&.map { |id| id.split('::', 2).first }&.uniq
    end

    def partial?
      !@shard.nil? || !@only_files.nil? || @has_left_out_a_file
    end

    def files_to_load(files)
      kept = files.reject { |file| @excluded_files.include?(File.expand_path(file).delete_prefix(@root)) }
      @has_left_out_a_file = kept.size < files.size
      kept
    end

    def admits?(file)
      path = file.delete_prefix(@root)
      (@only_files.nil? || @only_files.include?(path)) && in_shard?(path)
    end

    private

    # This is the same sum as `Shard::owns` does in Rust.
    def in_shard?(path)
      return true unless @shard

      require 'zlib'
      (Zlib.crc32(path) % @shard['count']) + 1 == @shard['index']
    end
  end

  # Runs a suite, or the part of it that a selection and a shard leave.
  class WholeRun < RSpec::Core::Runner
    # Filters that someone has left on while working on a few examples.
    NARROWING = { focus: 'a focus (fit, fdescribe or :focus)', last_run_status: '--only-failures' }.freeze

    # The exit code leaves out the failed examples, which the journal has, so that they cannot hide another reason.
    def run(err, out)
      Journal.record('begin')
      @selection = Selection.new
      @journal = Journal.new(configuration)
      status = super
      Journal.record('done') unless world.wants_to_quit
      configuration.reporter.failed_examples.empty? || world.non_example_failure ? status : 0
    end

    def configure(err, out)
      super
      configuration.files_to_run = @selection.files_to_load(configuration.files_to_run) unless world.wants_to_quit
    end

    def run_specs(groups)
      configuration.force(fail_fast: false, dry_run: false)
      report_what_is_left_out
      if @selection.partial?
        configuration.fail_if_no_examples = false
        Coverage.lift_thresholds
      end
      examples = Examples.new(world)
      enter(examples)
      super(groups.select { |group| @selection.admits?(examples.file_of(group)) })
    end

    private

    def enter(examples)
      world.all_examples.each do |example|
        name = examples.numbered(example, example.full_description) if Examples.described?(example)
        @journal.entries[example] = Journal::Entry.new(examples.file_of(example), name, false)
      end
    end

    def report_what_is_left_out
      NARROWING.each do |filter, cause|
        next unless world.inclusion_filter.rules.key?(filter) && world.example_count < world.all_examples.size

        Journal.record('error', message: "#{cause} leaves examples out. Remove it")
      end
    end
  end
end
