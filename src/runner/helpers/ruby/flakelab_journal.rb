# frozen_string_literal: true

require_relative 'flakelab_request'

module Flakelab
  # Records each example's start and its result, and the errors outside examples.
  class Journal
    LONGEST_MESSAGE = 1000
    LONGEST_TRACE = 128 * 1024
    FOREIGN_FRAME = %r{/lib/rspec/|/lib/ruby/|/gems/rspec-|/flakelab_\w+\.rb}.freeze
    # This is bound now, because an example may put a stub in its place.
    OPEN = IO.method(:sysopen)
    FLAGS = File::WRONLY | File::APPEND | File::CREAT

    # How the journal names an example. Without a name, the example goes by its description at the time.
    Entry = Struct.new(:file, :name, :is_repeat)

    # Is put in front of RSpec's reporter. A listener would have to be registered before the project's settings are
    # loaded, which RSpec takes to mean that the output streams are settled.
    module Tap
      class << self
        attr_accessor :journal
      end

      def example_started(example)
        Tap.journal&.started(example)
        super
      end

      def example_finished(example)
        Tap.journal&.finished(example)
        super
      end

      def notify_non_example_exception(exception, description)
        Tap.journal&.error_outside_examples(@configuration, exception, description)
        super
      end
    end

    # Appends one line. Nothing is buffered, so the line survives a crash.
    def self.record(event, **fields)
      append(Request::JOURNAL_FILE, "#{Json.generate(event: event, **fields)}\n")
    end

    # Makes an empty file beside the journal, for a fact that is no part of a result.
    def self.leave_mark(name)
      append("#{Request::JOURNAL_FILE}.#{name}", '')
    end

    def self.append(path, text)
      file = IO.for_fd(OPEN.call(path, FLAGS, 0o600), 'ab')
      file.write(text)
      file.close
    end

    # The examples to record. Any other belongs to a test that runs RSpec itself.
    attr_reader :entries

    def initialize(configuration)
      @configuration = configuration
      @entries = {}.compare_by_identity
      RSpec::Core::Reporter.prepend(Tap)
      Tap.journal = self
    end

    def started(example)
      return unless @entries.key?(example)

      @started_as = identity(example)
      Journal.record('start', **@started_as)
    end

    def finished(example)
      return unless @entries.key?(example)

      # An example without a description of its own has been given one by now.
      Journal.record('renamed', **@started_as) if identity(example) != @started_as
      result = example.execution_result
      Journal.record('end', **identity(example), duration_ms: (1000 * result.run_time.to_f).round(3), **outcome(result))
    end

    def error_outside_examples(configuration, exception, description)
      return unless configuration.equal?(@configuration)

      Journal.record('error', message: "#{description.lines.first.strip} #{exception.class}: #{headline(exception)}")
    end

    private

    def identity(example)
      entry = @entries[example]
      { file: entry.file, names: [entry.name || example.full_description.strip], retry: entry.is_repeat == true }
    end

    def outcome(result)
      case result.status
      when :passed then { outcome: 'pass' }
      when :pending then { outcome: 'skip', message: result.pending_message }
      else { outcome: 'fail', message: headline(result.exception), detail: trace(result.exception) }
      end
    end

    def message_of(exception)
      Json.utf8(exception.message)
    rescue StandardError
      ''
    end

    def headline(exception)
      message_of(exception).strip[0, LONGEST_MESSAGE]
    end

    # This is the text that the reader of RSpec's JSON makes, so that the two have one signature.
    def trace(exception)
      backtrace = Array(exception.backtrace).map { |line| Json.utf8(line) }
      message = message_of(exception).gsub(/\A\n+|\n+\z/, '')[0, LONGEST_TRACE]
      ["#{exception.class.name}:", message, *backtrace.grep_v(FOREIGN_FRAME)].join("\n")
    end
  end
end
