# frozen_string_literal: true

require_relative 'flakelab_examples'
require_relative 'flakelab_request'

module Flakelab
  # Finds the examples that the test being judged stands for.
  class Target
    # The block runs one example, with all its hooks.
    def initialize(examples, &run)
      @examples = examples
      @run = run
      @file = Request::TEST_FILE
      @name = Request::TEST_NAME
    end

    def find
      by_name = @examples.named(@file, @name)
      # The source's name is not RSpec's if a title is computed, or is missing.
      by_line = @examples.at_line(@file, Request::TEST_LINE)
      return by_name if (by_name & by_line).any? { |example| Examples.described?(example) }

      [by_line, by_name, @examples.in_group(@file, @name)].find(&:any?) || by_expectation
    end

    private

    # An example without a title is named after its expectation, so only running it tells its name. The numbers of
    # such namesakes may follow a random order, so a name stands for all of them.
    def by_expectation
      name = @name[Examples::NUMBERED, :name] || @name
      candidates = @examples.yet_to_be_named(@file, name)
      return candidates if candidates.one?

      candidates.select { |example| Examples.key(description_after_running(example)) == Examples.key(name) }
    end

    # It runs in a fork, so that it leaves nothing in this process's memory.
    def description_after_running(example)
      reader, writer = IO.pipe
      child = fork do
        @run.call(example)
        writer.write(example.full_description)
      ensure
        exit!(0)
      end
      writer.close
      description = reader.read
      reader.close
      Process.wait(child)
      description
    end
  end
end
