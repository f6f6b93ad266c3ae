# frozen_string_literal: true

require_relative 'flakelab_journal'

module Flakelab
  # Forks attempts from a warm process. It must be made before the project's code is loaded.
  class Forker
    # The exit code of a fork that reached its end. Any other means that it died.
    FORK_DONE = 211

    # Tells flakelab why forks cannot serve, in words that follow "after loading the test".
    def self.refuse(obstacle)
      Journal.record('error', message: obstacle)
      exit!(1)
    end

    def initialize
      @harmless_files = open_files
    end

    # Runs the block in a fork on each request, and never returns.
    def serve(&attempt)
      found = obstacle
      Forker.refuse(found) if found
      $stdout.flush
      go = File.open(Request::GO_PIPE, 'rb')
      ready = File.open(Request::READY_PIPE, 'wb')
      while ready.syswrite('.') && go.getbyte
        Process.wait(fork { run_and_exit([go, ready], attempt) })
        end_if_fork_died(Process.last_status)
      end
      exit!(0)
    end

    private

    # What loading the test has made that forks would share. A connection to a database is such a thing.
    def obstacle
      return 'forking is only safe on Linux' unless RUBY_ENGINE == 'ruby' && RUBY_PLATFORM.include?('linux')

      # This closes the files that nothing refers to, and spares each fork an early collection.
      GC.start
      return 'a file or socket is open' if (open_files - @harmless_files).any?
      return 'memory is shared' if File.read('/proc/self/maps').include?(' rw-s ')
      return 'a child process is running' if child_process?

      # The library that times blocks out starts its thread again in a fork.
      'a thread is running' if Thread.list.count { |thread| thread.name != 'Timeout' } > 1
    end

    # The files, sockets and pipes that this process has open. Ruby's own descriptors have no inode.
    def open_files
      statuses = Dir.glob('/proc/self/fd/*').filter_map { |link| File.stat(link) if File.exist?(link) }
      shared = statuses.select { |status| status.file? || status.socket? || status.pipe? }
      shared.map { |status| [status.dev, status.ino] }
    end

    def child_process?
      Process.wait(-1, Process::WNOHANG)
      true
    rescue Errno::ECHILD
      false
    end

    # `exit!` leaves the project's `at_exit` blocks alone, which belong to the warm process.
    def run_and_exit(pipes, attempt)
      pipes.each(&:close)
      attempt.call
      $stdout.flush
      exit!(FORK_DONE)
    rescue SystemExit => e
      exit!(e.status)
    rescue SignalException => e
      die_of(e.signo)
    ensure
      exit!(1)
    end

    # Ends this process as its fork ended, which is how flakelab learns of a crash.
    def end_if_fork_died(status)
      die_of(status.termsig) if status.signaled?
      exit!(status.exitstatus || 1) unless status.exitstatus == FORK_DONE
    end

    # Ruby will not give up its handlers for signals such as SIGSEGV, but a shell has none.
    def die_of(signal)
      exec('/bin/sh', '-c', "kill -#{signal} $$")
    end
  end
end
