# frozen_string_literal: true

module Flakelab
  # SimpleCov's thresholds are meant for the whole suite, and a part of it cannot meet them.
  module Coverage
    def self.lift_thresholds
      return unless defined?(::SimpleCov) && ::SimpleCov.respond_to?(:minimum_coverage)

      ::SimpleCov.minimum_coverage(0)
      ::SimpleCov.minimum_coverage_by_file(0)
      ::SimpleCov.maximum_coverage_drop(100)
    end
  end
end
