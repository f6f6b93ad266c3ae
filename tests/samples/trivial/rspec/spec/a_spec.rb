RSpec.describe("trivial") { it("passes") {} }
