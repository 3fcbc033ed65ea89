//! The memory limit of this process's control group, in cgroup v1 and v2.

#![forbid(unsafe_code)]

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Version {
    V1,
    V2,
}

/// A mounted hierarchy that may have the memory controller.
struct Mount {
    version: Version,
    /// The cgroup that `mount_point` shows. In a container it is often not the hierarchy's root.
    root: PathBuf,
    mount_point: PathBuf,
}

/// Returns the lowest limit, in bytes, on this process's cgroup and its ancestors.
pub fn read_memory_limit() -> Option<usize> {
    find_memory_limit(&fs::read("/proc/self/cgroup").ok()?, &fs::read("/proc/self/mountinfo").ok()?)
}

/// `memberships` and `mountinfo` have the formats of `/proc/self/cgroup` and `/proc/self/mountinfo`.
fn find_memory_limit(memberships: &[u8], mountinfo: &[u8]) -> Option<usize> {
    let read_mount_limit = |mount: Mount| {
        let cgroup = find_cgroup_path(memberships, mount.version)?;
        let relative_path = cgroup.strip_prefix(&mount.root).ok()?;
        // A cgroup outside the process's cgroup namespace has a path that starts with `/..`.
        if relative_path.components().any(|component| component == Component::ParentDir) {
            return None;
        }
        let directories = relative_path.ancestors().map(|ancestor| mount.mount_point.join(ancestor));
        directories.filter_map(|directory| read_directory_limit(&directory, mount.version)).min()
    };
    split_at_byte(mountinfo, b'\n').filter_map(parse_mount).filter_map(read_mount_limit).min()
}

fn read_directory_limit(directory: &Path, version: Version) -> Option<usize> {
    let read_file = |name| fs::read_to_string(directory.join(name)).ok();
    // In v2, no limit is written `max`, which does not parse.
    let read_number = |name| read_file(name)?.trim().parse().ok();
    // This includes the ancestors above the mount's root, and omits those without `memory.use_hierarchy`.
    let read_hierarchical_limit = || {
        let statistics = read_file("memory.stat")?;
        statistics.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit ")?.parse().ok())
    };
    match version {
        Version::V1 => read_hierarchical_limit().or_else(|| read_number("memory.limit_in_bytes")),
        Version::V2 => read_number("memory.max"),
    }
}

/// Each line is `ID:CONTROLLERS:PATH`. The v2 hierarchy lists no controllers.
fn find_cgroup_path(memberships: &[u8], version: Version) -> Option<PathBuf> {
    split_at_byte(memberships, b'\n').find_map(|line| {
        let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
        let (controllers, path) = (fields.next()?, fields.next()?);
        let is_match =
            if version == Version::V1 { has_memory_controller(controllers) } else { controllers.is_empty() };
        is_match.then(|| OsString::from_vec(path.to_vec()).into())
    })
}

/// A line is `ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS`.
fn parse_mount(line: &[u8]) -> Option<Mount> {
    let mut fields = split_at_byte(line, b' ').skip(3);
    let (root, mount_point) = (fields.next()?, fields.next()?);
    let mut filesystem_fields = fields.skip_while(|field| *field != b"-").skip(1);
    let version = match filesystem_fields.next()? {
        b"cgroup2" => Version::V2,
        b"cgroup" if has_memory_controller(filesystem_fields.nth(1)?) => Version::V1,
        _ => return None,
    };
    Some(Mount { version, root: unescape_path(root), mount_point: unescape_path(mount_point) })
}

/// `mountinfo` writes a space, tab, line feed or backslash as a backslash and three octal digits.
fn unescape_path(field: &[u8]) -> PathBuf {
    let mut parts = split_at_byte(field, b'\\');
    let mut path = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        path.extend(str::from_utf8(digits).ok().and_then(|digits| u8::from_str_radix(digits, 8).ok()));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}

fn has_memory_controller(list: &[u8]) -> bool {
    split_at_byte(list, b',').any(|name| name == b"memory")
}

fn split_at_byte(bytes: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    bytes.split(move |&byte| byte == separator)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::find_memory_limit;

    const V1_UNLIMITED: &str = "9223372036854771712";
    const V2_MOUNT: &str = "30 25 0:26 / DIRECTORY/v2 rw,nosuid shared:4 master:1 - cgroup2 cgroup2 rw\n";

    /// Creates `files` in a temporary directory, whose path replaces `DIRECTORY` in `mountinfo`.
    fn find_limit_in_tree(memberships: &str, mountinfo: &str, files: &[(&str, &str)]) -> Option<usize> {
        let directory = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{contents}\n")).unwrap();
        }
        let escaped_directory = directory.path().to_str().unwrap().replace(' ', "\\040");
        find_memory_limit(
            memberships.as_bytes(),
            mountinfo.replace("DIRECTORY", &escaped_directory).as_bytes(),
        )
    }

    #[test]
    fn v2_uses_the_lowest_limit_among_the_ancestors() {
        let files = [
            ("v2/a/memory.max", "3000"),
            ("v2/a/b/memory.max", "max"),
            ("v2/a/b/c:d/memory.max", "5000"),
            ("v2/a/sibling/memory.max", "1000"),
            ("v2/unlimited/memory.max", "max"),
            ("memory.max", "1"),
        ];
        for (cgroup, expected) in
            [("/a/b/c:d", Some(3000)), ("/a/sibling", Some(1000)), ("/unlimited", None), ("/", None)]
        {
            assert_eq!(find_limit_in_tree(&format!("0::{cgroup}\n"), V2_MOUNT, &files), expected, "{cgroup}");
        }
    }

    #[test]
    fn v2_reads_the_root_of_a_cgroup_namespace_only_for_its_members() {
        let files = [("v2/memory.max", "4096"), ("outside/memory.max", "1")];
        assert_eq!(find_limit_in_tree("0::/\n", V2_MOUNT, &files), Some(4096));
        assert_eq!(find_limit_in_tree("0::/../outside\n", V2_MOUNT, &files), None);
    }

    #[test]
    fn v1_uses_the_hierarchy_of_the_memory_controller() {
        let mountinfo = format!(
            "31 25 0:27 / DIRECTORY/cpu rw - cgroup cgroup rw,cpu\n\
             32 25 0:28 / DIRECTORY/v1\\040memory rw - cgroup cgroup rw,blkio,memory\n{V2_MOUNT}"
        );
        let files = [
            ("cpu/a/memory.limit_in_bytes", "1"),
            ("v1 memory/other/memory.limit_in_bytes", "2"),
            ("v1 memory/memory.limit_in_bytes", V1_UNLIMITED),
            ("v1 memory/a/memory.limit_in_bytes", "7000"),
            ("v1 memory/a/b/memory.limit_in_bytes", V1_UNLIMITED),
        ];
        let memberships = "5:cpu:/other\n4:blkio,memory:/a/b\n0::/\n";
        assert_eq!(find_limit_in_tree(memberships, &mountinfo, &files), Some(7000));
    }

    #[test]
    fn v1_resolves_paths_against_the_root_of_a_container_mount() {
        let mountinfo = "32 25 0:28 /docker/abc DIRECTORY/memory ro - cgroup cgroup rw,memory\n";
        let files = [
            ("memory/memory.limit_in_bytes", V1_UNLIMITED),
            ("memory/memory.stat", "cache 0\nhierarchical_memory_limit 8000\nhierarchical_memsw_limit 9000"),
            ("memory/job/memory.limit_in_bytes", "6000"),
        ];
        for (cgroup, expected) in [("/docker/abc", Some(8000)), ("/docker/abc/job", Some(6000)), ("/x", None)]
        {
            let memberships = format!("4:memory:{cgroup}\n");
            assert_eq!(find_limit_in_tree(&memberships, mountinfo, &files), expected, "{cgroup}");
        }
    }

    #[test]
    fn malformed_lines_are_ignored() {
        assert_eq!(find_limit_in_tree("0\n::\n", "1 2\n1 2 3 \\ \\9 - cgroup\n", &[]), None);
    }
}
