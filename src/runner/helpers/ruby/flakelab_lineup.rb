# frozen_string_literal: true

require_relative 'flakelab_journal'
require_relative 'flakelab_order'

module Flakelab
  # Picks and orders the examples of an attempt, and tells the journal what to call them.
  class Lineup
    attr_reader :targets

    def initialize(world, examples, targets, journal)
      @world = world
      @examples = examples
      @targets = runnable(targets)
      @journal = journal
    end

    def examples_under(conditions)
      return [] if @targets.empty?

      @targets.each { |example| enter_as_target(example, is_repeat: false) }
      examples = Request::RUNS_ALONE ? named_by(conditions) | @targets : all_loaded
      examples = Pass.shuffled(examples, conditions.shuffle_seed) if conditions.shuffle_seed
      examples.pop until may_come_last?(examples.last, conditions)
      conditions.twice ? examples + twins : examples
    end

    # Writes the IDs of all the examples that could run.
    def write_listing(path, root)
      ids = unfiltered(@world.all_examples).map do |example|
        name = @targets.include?(example) ? Request::TEST_NAME : @examples.name_of(example)
        "#{@examples.file_of(example).delete_prefix("#{root}/")}::#{name}"
      end
      File.write(path, Json.generate(ids))
    end

    private

    # Only an order that flakelab has spelled out goes on after the judged example.
    def may_come_last?(example, conditions)
      @targets.include?(example) || (Request::RUNS_ALONE && !conditions.shuffle_seed)
    end

    # As with `rspec FILE:LINE`, no tag keeps a named example from running, but `if:` and `unless:` do.
    def runnable(examples)
      examples.select { |example| example.metadata.fetch(:if, true) && !example.metadata[:unless] }
    end

    def unfiltered(examples)
      kept = @targets + @world.all_example_groups.flat_map(&:filtered_examples)
      examples & kept
    end

    def all_loaded
      examples = unfiltered(Pass.usual_order(@world.ordered_example_groups))
      (examples - @targets).each { |example| enter(example, example.id) }
      examples
    end

    def named_by(conditions)
      named = {}
      conditions.after.flat_map do |id|
        path, name = id.split('::', 2)
        examples = named.key?(id) ? named[id].map(&:duplicate_with) : (named[id] = find(conditions.root, path, name))
        (examples - @targets).each { |example| enter(example, "#{example.id} #{name}") }
        examples
      end
    end

    # Only its own name stands for the judged example.
    def find(root, path, name)
      examples = runnable(@examples.find(File.join(root, path), name))
      name == Request::TEST_NAME ? examples : examples - @targets
    end

    # The same tests as new examples, so that only what they really leave behind carries over.
    def twins
      @targets.map(&:duplicate_with).each { |twin| enter_as_target(twin, is_repeat: true) }
    end

    def enter(example, name)
      @journal.entries[example] = Journal::Entry.new(@examples.file_of(example), name, false)
    end

    def enter_as_target(example, is_repeat:)
      @journal.entries[example] = Journal::Entry.new(Request::TEST_FILE, Request::TEST_NAME, is_repeat)
    end
  end
end
