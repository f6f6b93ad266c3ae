# frozen_string_literal: true

module Flakelab
  # Gives an attempt the random generator that a fresh process with its seed would have. Ruby seeds the generator
  # anew in every fork, which would undo a seed that the project has set.
  class Generator
    # The seed of Ruby's own generator. Ruby 3.0 moved the method.
    def self.seed
      Random.respond_to?(:seed) ? Random.seed : Random::DEFAULT.seed
    end

    # How far a generator has come. It changes with every draw.
    def self.position(generator = Random)
      [generator.send(:left), generator.send(:state)]
    end

    # It must be made before the project's code is loaded.
    def initialize(configuration, seed)
      srand(seed) if seed
      # Many projects call `Kernel.srand config.seed`, which pins nothing unless they pin RSpec's seed too.
      @chance_seeds = [Generator.seed, configuration.seed]
    end

    def note_loading
      @pinned_seed = Generator.seed unless @chance_seeds.include?(Generator.seed)
    end

    # Why a fork cannot be given the generator as loading has left it.
    def obstacle
      return if @pinned_seed.nil? || Generator.position == Generator.position(Random.new(@pinned_seed))

      'the random generator had been seeded and drawn from'
    end

    # A seed that the project has pinned holds. Otherwise `seed` does, or else chance.
    def reset(seed, is_fork:)
      if @pinned_seed
        srand(@pinned_seed) if is_fork
      elsif seed
        srand(seed)
      end
    end
  end
end
