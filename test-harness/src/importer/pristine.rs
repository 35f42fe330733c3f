//! Puts a library back as it was when loaded, which takes far less time than a new process.
//!
//! That is enough only if all that it remembers is in its own variables. So it must use nothing of other
//! libraries that remembers anything, and must not have taken memory while it was loaded.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, slice};

use elf::ElfBytes;
use elf::endian::AnyEndian;

/// Beyond this a new process is quicker.
const MOST_BYTES: usize = 1 << 20;
const PAGE: usize = 4096;

/// Functions that remember nothing which a later run could see, less any `__` in front and `64` or `_chk` behind.
/// Files outlast a process too, and a thread's key is of no use once it is forgotten.
const FORGETFUL: &str = "\
    malloc calloc realloc free posix_memalign aligned_alloc mmap munmap mprotect sysconf \
    memcpy memmove memset memcmp memchr bcmp strlen strcmp strncmp strcpy strncpy strcat strchr strrchr strstr strdup strtod strtol qsort \
    sprintf snprintf vsprintf vsnprintf printf fprintf vfprintf puts fputs putchar fputc fwrite fflush stdout stderr \
    fopen fclose fread fgetc fgets ferror open close read write writev lseek stat fstat statx readlink realpath getcwd getenv \
    abort assert_fail stack_chk_fail setjmp longjmp errno_location xpg_strerror_r syscall gettid dl_iterate_phdr tls_get_addr \
    pthread_key_create pthread_key_delete pthread_getspecific pthread_setspecific cxa_thread_atexit_impl cxa_finalize \
    gmon_start__ ITM_deregisterTMCloneTable ITM_registerTMCloneTable";

/// Whether all that the library takes from others is forgetful: those functions, mathematics and unwinding.
pub fn is_self_contained(library: &Path) -> bool {
    let check = |bytes: Vec<u8>| {
        let file = ElfBytes::<AnyEndian>::minimal_parse(&bytes).ok()?;
        let (versions, (symbols, names)) =
            (file.symbol_version_table().ok()??, file.dynamic_symbol_table().ok()??);
        let mut imports = symbols.iter().enumerate().skip(1).filter(|it| it.1.is_undefined());
        imports.try_for_each(|(index, symbol)| {
            let name = names.get(symbol.st_name as usize).ok()?.trim_start_matches('_');
            let name = name.trim_end_matches("_chk").trim_end_matches("64");
            let provider = versions.get_requirement(index).ok()?.map_or("", |it| it.file);
            // Those that begin with `fe` set how the processor rounds.
            let is_pure = provider.starts_with("libm.") && !name.starts_with("fe")
                || provider.starts_with("libgcc_s.");
            (is_pure || FORGETFUL.split(' ').any(|it| it == name)).then_some(())
        })
    };
    fs::read(library).ok().and_then(check).is_some()
}

pub struct Pristine {
    path: Vec<u8>,
    /// The address of each stretch of variables, and what it held.
    segments: Vec<(usize, Vec<u8>)>,
    /// What this thread's variables held, or will when they are first used.
    of_thread: Vec<u8>,
}

impl Pristine {
    /// The library must be loaded and unused, and stay loaded.
    pub fn of(library: &Path) -> Option<Self> {
        let path = library.as_os_str().as_bytes().to_vec();
        let (mut segments, mut of_thread) = (Vec::new(), Vec::new());
        with_library(&path, &mut |info| {
            // SAFETY: The loader has mapped these headers, and the memory that they describe.
            for header in unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) } {
                let (start, size) =
                    ((info.dlpi_addr + header.p_vaddr) as usize, header.p_memsz as usize);
                let copy = |start: usize, size| {
                    // SAFETY: As above.
                    unsafe { slice::from_raw_parts(start as *const u8, size) }.to_vec()
                };
                match header.p_type {
                    libc::PT_LOAD if header.p_flags & libc::PF_W != 0 => {
                        segments.push((start, copy(start, size.min(MOST_BYTES))))
                    }
                    libc::PT_TLS if !info.dlpi_tls_data.is_null() => {
                        of_thread = copy(info.dlpi_tls_data.addr(), size)
                    }
                    libc::PT_TLS => {
                        of_thread = copy(start, header.p_filesz as usize);
                        of_thread.resize(size, 0);
                    }
                    _ => {}
                }
            }
        });
        let pristine = Self { path, segments, of_thread };
        let size: usize = pristine.segments.iter().map(|it| it.1.len()).sum();
        ((1..MOST_BYTES).contains(&size) && !pristine.points_to_heap()?).then_some(pristine)
    }

    fn points_to_heap(&self) -> Option<bool> {
        let maps = fs::read_to_string("/proc/self/maps").ok()?;
        let unnamed = maps
            .lines()
            .filter(|line| !line.contains('/') && !line.ends_with("[stack]"))
            .filter_map(|line| {
                let (start, end) = line.split(' ').next()?.split_once('-')?;
                Some(usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?)
            });
        let heap: Vec<Range<usize>> = unnamed.collect();
        // The loader leaves a pointer to its own record of the library, which is also its handle.
        let name = [&self.path[..], &[0]].concat();
        // SAFETY: The name ends in a zero, and nothing is loaded.
        let handle =
            unsafe { libc::dlopen(name.as_ptr().cast(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
                .addr();
        let is_own = |word: &usize| {
            self.segments.iter().any(|(start, bytes)| (*start..=start + bytes.len()).contains(word))
        };
        let areas = self
            .segments
            .iter()
            .map(|(start, bytes)| &bytes[start.wrapping_neg() % size_of::<usize>()..]);
        let mut words = areas
            .chain([&self.of_thread[..]])
            .flat_map(|it| it.as_chunks().0)
            .map(|&it| usize::from_ne_bytes(it));
        Some(words.any(|word| {
            word > 0 && word != handle && !is_own(&word) && heap.iter().any(|it| it.contains(&word))
        }))
    }

    /// No instance may be alive.
    pub fn restore(&self) {
        for (start, bytes) in &self.segments {
            let (first, rest) = bytes.split_at((start.wrapping_neg() % PAGE).min(bytes.len()));
            let mut address = *start;
            // Only pages that have changed are written, since the loader has protected some.
            for page in [first].into_iter().chain(rest.chunks(PAGE)) {
                // SAFETY: The library is still loaded, and none of its code is running.
                unsafe {
                    if slice::from_raw_parts(address as *const u8, page.len()) != page {
                        (address as *mut u8).copy_from(page.as_ptr(), page.len());
                    }
                }
                address += page.len();
            }
        }
        with_library(&self.path, &mut |info| {
            if !info.dlpi_tls_data.is_null() {
                // SAFETY: This is the thread's block for the library, which has that size.
                unsafe {
                    info.dlpi_tls_data
                        .cast::<u8>()
                        .copy_from(self.of_thread.as_ptr(), self.of_thread.len())
                };
            }
        });
    }
}

/// Shows `visit` what the loader knows of a library.
fn with_library(path: &[u8], visit: &mut dyn FnMut(&libc::dl_phdr_info)) {
    type Search<'a> = (&'a [u8], &'a mut dyn FnMut(&libc::dl_phdr_info));
    unsafe extern "C" fn each(
        info: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: The loader passes a valid record, and the search below.
        let (info, (path, visit)) = unsafe { (&*info, &mut *search.cast::<Search>()) };
        // SAFETY: A name ends in a zero.
        let is_it = !info.dlpi_name.is_null()
            && unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes() == *path;
        is_it.then(|| visit(info)).is_some().into()
    }
    let mut search: Search = (path, visit);
    // SAFETY: The search outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut search).cast()) };
}
