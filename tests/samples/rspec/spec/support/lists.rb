RSpec.shared_examples "a list" do
  it("starts empty") { expect(subject).to be_empty }
end
