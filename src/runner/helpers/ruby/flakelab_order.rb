# frozen_string_literal: true

module Flakelab
  # One run of a top-level group, with chosen examples in a chosen order.
  #
  # RSpec runs each group once, with its own examples before those of its children. Any other order takes several
  # passes, and each of those runs the `before(:all)` and `after(:all)` hooks anew.
  class Pass
    # Makes the groups run what the current pass says.
    module Steering
      def filtered_examples
        Pass.current&.steers?(self) ? Pass.current.examples_of(self) : super
      end

      def descendant_filtered_examples
        Pass.current&.steers?(self) ? descendants.flat_map(&:filtered_examples) : super
      end

      def ordering_strategy
        Pass.current&.steers?(self) ? Pass.current : super
      end
    end

    class << self
      attr_accessor :current

      # The fewest passes that run the examples in this order.
      def for(examples)
        RSpec::Core::ExampleGroup.singleton_class.prepend(Steering)
        examples.each_with_object([]) do |example, passes|
          passes << new(example.example_group.parent_groups.last) unless passes.last&.can_take?(example)
          passes.last.add(example)
        end
      end

      # The examples in the order in which RSpec would run them.
      def usual_order(groups)
        groups.flat_map do |group|
          order = group.ordering_strategy
          order.order(group.examples) + usual_order(order.order(group.children))
        end
      end

      # A random order that RSpec could have chosen.
      def shuffled(examples, seed)
        random = Random.new(seed)
        ranks = Hash.new { |drawn, item| drawn[item] = random.rand }.compare_by_identity
        examples.sort_by do |example|
          [*example.example_group.parent_groups.reverse.map { |group| ranks[group] }, -1, ranks[example]]
        end
      end
    end

    def initialize(top_group)
      @top_group = top_group
      @examples = []
      # The turn of each example, and of each group that has been entered.
      @turns = {}.compare_by_identity
    end

    def can_take?(example)
      group = example.example_group
      open_groups = @examples.last.example_group.parent_groups
      return false unless steers?(group)
      return true if group.equal?(open_groups.first)

      !@turns.key?(group) && group.parent_groups.none? { |outer| @turns.key?(outer) && !open_groups.include?(outer) }
    end

    def add(example)
      @examples << example
      [*example.example_group.parent_groups, example].each { |item| @turns[item] ||= @examples.size }
    end

    def steers?(group)
      group.parent_groups.last.equal?(@top_group)
    end

    def examples_of(group)
      @examples_by_group ||= @examples.group_by(&:example_group)
      @examples_by_group.fetch(group, [])
    end

    # RSpec calls this with the examples or the children of a group.
    def order(items)
      items.select { |item| @turns.key?(item) }.sort_by { |item| @turns[item] }
    end

    def run(reporter)
      Pass.current = self
      @top_group.run(reporter)
    ensure
      Pass.current = nil
    end
  end
end
