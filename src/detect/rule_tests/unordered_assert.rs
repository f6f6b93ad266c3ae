use super::assert_flags;

const RULE: &str = "unordered-assert";

#[test]
fn only_a_real_folder_is_a_listing() {
    let source = r#"
def test_lists(tmp_path, bucket, futures):
    assert [file.name for file in tmp_path.glob("*")] == ["a", "b"]  # flagged
    assert bucket.glob("*") == ["a", "b"]
    assert list(concurrent.futures.as_completed(futures)) == [first, second]
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn only_the_real_file_system_is_listed_in_javascript() {
    let source = r#"
test("lists", () => {
  expect(fs.readdirSync(folder)).toEqual(["a", "b"]); // flagged
  expect(archive.readdirSync(folder)).toEqual(["a", "b"]);
});
"#;
    assert_flags(RULE, "a.test.js", source);
}

#[test]
fn only_a_folder_on_the_disk_is_listed_in_go() {
    let source = r#"
package shop

func TestLists(t *testing.T) {
    folder, err := os.Open(path)
    names, err := folder.Readdirnames(0)
    assert.Equal(t, []string{"a", "b"}, names) // flagged
    remote, err := client.Open(path)
    remoteNames, err := remote.Readdirnames(0)
    assert.Equal(t, []string{"a", "b"}, remoteNames)
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_query_must_read_a_real_table() {
    let source = r#"
def test_rows(db):
    assert db.execute("SELECT id FROM carts") == [(1,), (2,)]  # flagged
    assert db.execute("SELECT * FROM generate_series(1, 2)") == [(1,), (2,)]
    assert db.execute("""SELECT id FROM carts ORDER
                         BY id""") == [(1,), (2,)]

def test_double():
    db = Mock()
    assert db.execute("SELECT id FROM carts") == [(1,), (2,)]
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn other_code_may_sort_or_ignore_the_order() {
    let source = r#"
class ATest {
    @Test void writes() {
        Set<String> tags = new HashSet<>(List.of("a", "b"));
        assertEquals("a,b", String.join(",", tags)); // flagged
        assertEquals("a,b", shop.join(tags));
        assertEquals("[a, b]", gson.toJson(tags)); // flagged
        JSONAssert.assertEquals("[a, b]", gson.toJson(tags), false);
    }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn a_type_that_is_only_named_like_a_hash_map_may_keep_its_order() {
    let source = "
use std::collections::HashSet;
#[test]
fn lists() {
    let plain = HashSet::from([1, 2]);
    assert_eq!(plain.into_iter().collect::<Vec<_>>(), vec![1, 2]); // flagged
    let linked = LinkedHashSet::from([1, 2]);
    assert_eq!(linked.into_iter().collect::<Vec<_>>(), vec![1, 2]);
    let digest: Hash = compute();
    assert_eq!(digest.into_iter().collect::<Vec<_>>(), vec![1, 2]);
}
";
    assert_flags(RULE, "tests/a.rs", source);
}

#[test]
fn a_chain_must_keep_its_subject() {
    let source = r#"
class ATest {
    @Test void holds() {
        Map<String, List<Integer>> sizes = new HashMap<>();
        assertThat(sizes).as("sizes").containsExactly(first, second); // flagged
        assertThat(sizes).extractingByKey("tea", LIST).containsExactly(1, 2);
    }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn truth_takes_any_order() {
    let source = "
import static com.google.common.truth.Truth.assertThat;
class ATest {
    @Test void holds() {
        Set<String> tags = new HashSet<>();
        assertThat(tags).containsExactly(first, second);
    }
}
";
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn a_fake_file_system_lists_in_one_order() {
    let source = r#"
require "fakefs"
describe "folders" do
  it("lists") { expect(Dir.children("data")).to eq(%w[a b]) }
end
"#;
    assert_flags(RULE, "a_spec.rb", source);
}

#[test]
fn an_option_of_a_comparison_may_sort() {
    let source = r#"
package shop
func TestNames(t *testing.T) {
    names := slices.Collect(maps.Keys(prices))
    plain := cmp.Diff([]string{"jam", "tea"}, names) // flagged
    anyOrder := cmp.Diff([]string{"jam", "tea"}, names, byName)
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn an_option_of_a_serializer_may_sort() {
    let source = r#"
class ATest {
    @Test void writes() {
        Map<String, Integer> prices = Map.of("tea", 1, "jam", 2);
        mapper.enable(ORDER_MAP_ENTRIES_BY_KEYS);
        assertEquals("{jam:2,tea:1}", mapper.writeValueAsString(prices));
    }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}

#[test]
fn the_columns_of_a_result_are_in_order() {
    let source = r#"
def test_rows(db):
    result = db.execute("SELECT * FROM carts")
    assert result.keys() == ("id", "name")
    assert result.fetchall() == [(1, "a"), (2, "b")]  # flagged
"#;
    assert_flags(RULE, "test_a.py", source);
}

#[test]
fn an_expected_map_spells_out_no_order() {
    let source = r#"
package shop
func TestCheap(t *testing.T) {
    prices := map[string]int{"tea": 1, "jam": 2, "ham": 9}
    assert.Equal(t, map[string]int{"tea": 1, "jam": 2}, Where(prices, isCheap))
}
"#;
    assert_flags(RULE, "a_test.go", source);
}

#[test]
fn a_message_is_not_what_is_expected() {
    let source = r#"
class ATest {
    @Test void prints() {
        Set<String> tags = Set.of("a", "b");
        assertEquals("[a, b]", tags.toString(), "The tags differ"); // flagged
        assertEquals(tags.toString(), shop.print(tags), "The tags differ");
    }
}
"#;
    assert_flags(RULE, "ATest.java", source);
}
