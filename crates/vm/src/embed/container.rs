//! The default memory limit, which stays below that of the process's container.
//!
//! Linux kills a process that passes the limit of its *control group*, or of any group above that.
//! A heap that knows of the limit collects sooner, and fails with an error if that is not enough.

use std::fs;
use std::path::{Component, Path};
use std::sync::OnceLock;

use cheney_gc::Config;

/// What is left for the process's own code, stacks and allocator, and for the JIT's compiler.
const FIXED_MARGIN: u64 = 16 << 20;
/// The container's limit divided by this is left too, for page tables and the allocator's waste.
const MARGIN_DIVISOR: u64 = 16;

/// The memory limit of a VM whose host sets none. The container is looked at once in a process.
pub fn default_max_memory() -> usize {
    static LIMIT: OnceLock<usize> = OnceLock::new();
    *LIMIT.get_or_init(|| {
        let is_linux = cfg!(any(target_os = "linux", target_os = "android"));
        let groups = is_linux.then(|| fs::read_to_string("/proc/self/cgroup").ok()).flatten();
        limit_within(groups.and_then(|it| container_limit(&it, Path::new("/sys/fs/cgroup"))))
    })
}

fn limit_within(container: Option<u64>) -> usize {
    let usual = Config::default().max_memory;
    let Some(container) = container else { return usual };
    let left = container.saturating_sub(FIXED_MARGIN + container / MARGIN_DIVISOR);
    left.max(container / 4).min(usual as u64) as usize
}

/// The lowest limit on the groups that `groups` lists, in the file system at `mount`.
///
/// A container often sees only its own group, as the mount's root, though `groups` has the whole
/// path. Trying each ancestor of the path covers that too.
fn container_limit(groups: &str, mount: &Path) -> Option<u64> {
    let (root, group, file) = match group_of(groups, "memory") {
        Some(group) => (mount.join("memory"), group, "memory.limit_in_bytes"),
        // Version 2 has one tree for all controllers, whose line names none.
        None => (mount.to_owned(), group_of(groups, "")?, "memory.max"),
    };
    if group.components().any(|part| part == Component::ParentDir) {
        // The process is outside the tree that it can see, so none of those limits is its own.
        return None;
    }
    // A group with no limit has `max` or a huge number, and the root may have no file.
    let limit_of =
        |group| fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
    group.ancestors().filter_map(limit_of).min()
}

/// The relative path on the line of the form `number:controllers:/path` that has `controller`.
fn group_of<'g>(groups: &'g str, controller: &str) -> Option<&'g Path> {
    groups.lines().find_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        controllers.split(',').any(|name| name == controller).then(|| Path::new(path))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn limit(groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        let mount = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{contents}\n")).unwrap();
        }
        container_limit(groups, mount.path())
    }

    #[test]
    fn version_2_takes_the_lowest_limit_up_to_the_root() {
        assert_eq!(limit("0::/\n", &[("memory.max", "500")]), Some(500));
        let tree = [("a/memory.max", "300"), ("a/b/memory.max", "max"), ("c/memory.max", "100")];
        assert_eq!(limit("0::/a/b\n", &tree), Some(300));
        assert_eq!(limit("0::/d\n", &tree), None);
        assert_eq!(limit("0::/../c\n", &[("memory.max", "500")]), None);
    }

    #[test]
    fn version_1_is_found_on_a_host_and_in_a_container() {
        let groups = "5:cpu,cpuacct:/other\n4:blkio,memory:/docker/1\n0::/\n";
        let root = "memory/memory.limit_in_bytes";
        let own = "memory/docker/1/memory.limit_in_bytes";
        assert_eq!(limit(groups, &[(root, "9223372036854771712"), (own, "700")]), Some(700));
        assert_eq!(limit(groups, &[(root, "600")]), Some(600));
    }

    #[test]
    fn what_cannot_be_understood_is_no_limit() {
        for groups in ["", "nonsense", "0::", "1:cpu:/"] {
            assert_eq!(limit(groups, &[("memory.max", "500")]), None, "{groups}");
        }
        assert_eq!(limit("0::/", &[("memory.max", "-1")]), None);
    }

    #[test]
    fn the_limit_leaves_a_margin_and_is_never_above_the_usual_one() {
        let usual = Config::default().max_memory;
        assert_eq!(limit_within(Some(512 * MIB)) as u64, 464 * MIB);
        assert_eq!(limit_within(Some(16 * MIB)) as u64, 4 * MIB);
        assert_eq!([None, Some(u64::MAX)].map(limit_within), [usual; 2]);
    }
}
