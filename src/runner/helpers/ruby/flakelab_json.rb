# frozen_string_literal: true

module Flakelab
  # Just enough JSON for flakelab's files. Ruby's own library cannot be used: it would give the project's objects
  # a `to_json` that they may not have, in a version that the project's Gemfile may not allow.
  module Json
    TOKEN = /"(?:[^"\\]|\\.)*"|[\[\]{}]|[^\s,:\[\]{}]+/.freeze
    WORDS = { 'null' => nil, 'true' => true, 'false' => false }.freeze
    ESCAPES = { 'b' => "\b", 'f' => "\f", 'n' => "\n", 'r' => "\r", 't' => "\t" }.freeze

    class << self
      def generate(value)
        case value
        when Hash then "{#{value.map { |key, member| "#{quote(key)}:#{generate(member)}" }.join(',')}}"
        when Array then "[#{value.map { |member| generate(member) }.join(',')}]"
        when Numeric, true, false then value.to_s
        else quote(value)
        end
      end

      def read(path)
        parse(File.read(path, encoding: 'UTF-8').scan(TOKEN))
      end

      # Any text as valid UTF-8.
      def utf8(text)
        text = text.to_s.dup
        text.force_encoding('UTF-8') if [Encoding::BINARY, Encoding::US_ASCII].include?(text.encoding)
        text.encode('UTF-8', invalid: :replace, undef: :replace).scrub
      end

      private

      def quote(text)
        %("#{utf8(text).gsub(/["\\\x00-\x1f]/) { |character| format('\u%04x', character.ord) }}")
      end

      def parse(tokens)
        token = tokens.shift
        case token
        when '[' then members(tokens, ']')
        when '{' then members(tokens, '}').each_slice(2).to_h
        when /\A"/ then unescape(token[1..-2])
        else WORDS.fetch(token) { Integer(token) }
        end
      end

      def members(tokens, closer)
        found = []
        found << parse(tokens) until tokens.first == closer
        tokens.shift
        found
      end

      def unescape(text)
        text.gsub(/\\u\h{4}|\\./) do |escape|
          escape.size > 2 ? [escape[2..].hex].pack('U') : ESCAPES.fetch(escape[1], escape[1])
        end
      end
    end
  end
end
