# frozen_string_literal: true

require_relative 'flakelab_json'

module Flakelab
  # What flakelab asks of RSpec. The variables are taken out of the environment, so that no test sees them.
  module Request
    def self.take(name)
      value = ENV.delete("FLAKELAB_#{name}")
      value && Json.utf8(value)
    end

    JOURNAL_FILE = take('JOURNAL')
    SELECTION_FILE = take('SELECTION')
    TEST_FILE = take('FILE')
    TEST_NAME = take('TEST')
    # The line on which the source defines the test, if it does.
    TEST_LINE = take('LINE')&.to_i
    RUNS_ALONE = take('COMPANY') == 'alone'
    SHUFFLE_SEED = take('SEED')&.to_i
    CONDITIONS_FILE = take('CONDITIONS')
    LISTING_FILE = take('LISTING')
    MEETING = take('MEETING')
    # A warm process reads a byte from the first pipe for each attempt, and writes one to the second whenever it is
    # ready.
    GO_PIPE = take('GO')
    READY_PIPE = take('BELL')
  end

  # The conditions of one attempt, from the file that plugin/instructions.rs writes.
  class Conditions
    LONGEST_MEETING_SECONDS = 10
    MEETING_POLL_SECONDS = 0.0005
    JUDGED_COPY_DELAY_SECONDS = 0.005

    attr_reader :root, :after, :shuffle_seed, :twice, :random_seed

    def initialize
      content = Request::CONDITIONS_FILE ? Json.read(Request::CONDITIONS_FILE) : {}
      @root = content['root']
      @after = content.fetch('after', [])
      @shuffle_seed = content.fetch('shuffle_seed', Request::SHUFFLE_SEED)
      @twice = content['twice']
      @random_seed = content['random_seed']
      # The time that libfaketime is to show, in milliseconds since the epoch.
      @clock = content['clock']
    end

    # A moment such as 23:59:59.990 must not have passed while RSpec started.
    def rewind_clock
      return if @clock.nil? || (@clock % 1000).zero?

      seconds_late = RSpec::Core::Time.now.to_f - (@clock / 1000.0)
      ENV['FAKETIME'] = format('%+.4f', ENV['FAKETIME'].to_f - seconds_late)
    end

    # Copies start their test together. Number 0 is judged, and so comes a moment late.
    def wait_for_other_copies
      return unless Request::MEETING

      number, copies, folder = Request::MEETING.split(' ', 3)
      Dir.mkdir(File.join(folder, number))
      deadline = now + LONGEST_MEETING_SECONDS
      sleep(MEETING_POLL_SECONDS) while Dir.children(folder).size < copies.to_i && now < deadline
      sleep(JUDGED_COPY_DELAY_SECONDS) if number == '0'
    end

    private

    def now
      Process.clock_gettime(Process::CLOCK_MONOTONIC)
    end
  end
end
