# frozen_string_literal: true

require_relative 'flakelab_json'

module Flakelab
  # The examples that have been loaded, and the names that flakelab has for them.
  class Examples
    NUMBERED = /\A(?<name>.*) #(?<number>[0-9]+)\z/m.freeze
    POSITION = /\[(?<position>[0-9]+(?::[0-9]+)+)\]\z/.freeze
    # How the descriptions that RSpec makes begin, without their spaces.
    EXPECTATIONS = %w[isexpected should].freeze

    # Titles without what joins them. This is the same as `without_joints` does in Rust.
    def self.key(titles)
      Json.utf8(titles).gsub('::', '').delete(" \"'\\\\")
    end

    # Titles as RSpec joins them. This is the same as `as_described` does in Rust.
    def self.exact_key(titles)
      Json.utf8(titles).gsub('::', ' ').gsub(/ ([#.])/, '\\1').delete('\\')
    end

    def self.described?(example)
      !example.metadata[:description].to_s.empty?
    end

    def initialize(world)
      @real_paths = {}
      @sources = {}
      @by_key = {}
      @by_file = world.all_examples.group_by { |example| file_of(example) }
      @by_file.each_value { |examples| examples.sort_by! { |example| position(example) } }
    end

    # The spec that runs an example. A shared example is defined in another.
    def file_of(example)
      real_path(example.metadata[:rerun_file_path])
    end

    # The examples that a path stands for, or a name in it.
    def find(path, name)
      file = real_path(path)
      return @by_file.select { |other, _| other == file || other.start_with?("#{file}/") }.values.flatten unless name

      found = named(file, name)
      found.empty? ? in_group(file, name) : found
    end

    # The examples that a name stands for: by their description, their number among namesakes, or their position.
    def named(file, name)
      return nth(namesakes(file, name), 1) if namesakes(file, name).any?

      numbered = NUMBERED.match(name)
      return nth(namesakes(file, numbered[:name]), numbered[:number].to_i) if numbered

      position = name[POSITION, :position]
      in_file(file).select { |example| example.metadata[:scoped_id] == position }
    end

    # The examples that one line defines. There are several in a loop, and in a group that is shared.
    def at_line(file, line)
      @by_file.values.flatten.select do |example|
        example.metadata[:line_number] == line && real_path(example.metadata[:absolute_file_path]) == file
      end
    end

    def in_group(file, name)
      in_file(file).select { |example| group_keys(example).include?(Examples.key(name)) }
    end

    # The examples that may get this name from their expectation, as `it { is_expected.to eq(1) }` does.
    def yet_to_be_named(file, name)
      undescribed = in_file(file).reject { |example| Examples.described?(example) }
      undescribed.select do |example|
        group = Examples.key(example.full_description)
        EXPECTATIONS.any? { |opening| Examples.key(name).start_with?(group + opening) }
      end
    end

    # The name by which `named` finds an example again. As in a test's ID, the titles are kept apart if the source
    # spells them out.
    def name_of(example)
      titles = titles_of(example)
      return [*titles, "[#{example.metadata[:scoped_id]}]"].join('::') unless Examples.described?(example)

      is_spelled_out = titles.all? { |title| source_of(example).include?(title) }
      numbered(example, is_spelled_out ? titles.join('::') : example.full_description)
    end

    # Adds the example's number among those of the same description, unless it is the first.
    def numbered(example, name)
      namesakes = alike(file_of(example), example.full_description)
      number = namesakes.select { |other| other.full_description == example.full_description }.index(example) + 1
      number > 1 ? "#{Json.utf8(name).strip} ##{number}" : Json.utf8(name).strip
    end

    private

    # A report has an untitled example under its group's name if it fails before its expectation. That does not say
    # which one it was, so the name stands for all of them.
    def nth(namesakes, number)
      namesakes.all? { |example| Examples.described?(example) } ? namesakes[number - 1, 1].to_a : namesakes
    end

    def real_path(path)
      @real_paths[path] ||= Json.utf8(File.exist?(path) ? File.realpath(path) : File.expand_path(path))
    end

    def in_file(file)
      @by_file.fetch(file, [])
    end

    def position(example)
      example.metadata[:scoped_id].split(':').map(&:to_i)
    end

    def source_of(example)
      @sources[file_of(example)] ||= Json.utf8(File.binread(file_of(example)))
    end

    def titles_of(example)
      owners = [*example.example_group.parent_groups.reverse, example]
      owners.flat_map { |owner| owner.metadata[:description_args] }.map { |title| Json.utf8(title) }.reject(&:empty?)
    end

    def alike(file, name)
      @by_key[file] ||= in_file(file).group_by { |example| Examples.key(example.full_description) }
      @by_key[file].fetch(Examples.key(name), [])
    end

    # Titles may differ only in their spaces or quotes.
    def namesakes(file, name)
      key = Examples.exact_key(name)
      exact = alike(file, name).select { |other| Examples.exact_key(other.full_description) == key }
      exact.empty? ? alike(file, name) : exact
    end

    def group_keys(example)
      example.example_group.parent_groups.map { |group| Examples.key(group.metadata[:full_description]) }
    end
  end
end
