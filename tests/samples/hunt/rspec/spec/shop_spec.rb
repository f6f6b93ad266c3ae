$rate = 1
$opened = 0

RSpec.describe 'shop' do
  it('victim') { expect($rate).to eq(1) }
  it('cleaner') { $rate = 1 }
  it('polluter') { $rate = 2 }
  it('once') { expect($opened += 1).to eq(1) }
  it('broken') { expect(1 + 1).to eq(3) }
  it('zoned') { expect(Time.at(5 * 3600).day).to eq(1) }
end
