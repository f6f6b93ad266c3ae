require "not_installed"

RSpec.describe("broken") { it("never loads") {} }
