srand(7)

RSpec.describe "order" do
  it("loads rates") { RATES[:eur] = 2 }
  it("needs rates") { expect(RATES).to include(:eur) }
  it("is seeded as it loads") { expect(rand).to eq(Random.new(7).rand) }
  it("finds no yen") { expect(RATES).not_to include(:yen) }

  context "later", order: :defined do
    it("loads yen") { RATES[:yen] = 1 }
  end
end
