//! Outputs as `.npy` files.

use std::fs;

use spirula_job::Loaded;

use crate::{Folder, f32_bytes, f32_npy};

fn all_outputs(mut loaded: Loaded) -> Loaded {
    loaded.buffers.iter_mut().for_each(|buffer| buffer.is_output = true);
    loaded
}

#[test]
fn a_format_that_numpy_lacks_is_saved_as_f32() {
    let folder = Folder::new();
    let loaded = all_outputs(folder.load("dtype = 'e5m2'\ndata = [[1.5], [-4]]").unwrap());
    let paths = loaded.save(&folder.0.path().join("new/out")).unwrap();
    assert_eq!(paths, [folder.0.path().join("new/out/binding0.npy")]);
    let file = fs::read(&paths[0]).unwrap();
    let header = String::from_utf8_lossy(&file).replace(' ', "");
    assert!(header.contains("'descr':'<f4'") && header.contains("'shape':(2,1"), "{header}");
    assert!(file.ends_with(&f32_bytes(&[1.5, -4.0])));
}

#[test]
fn names_stay_inside_the_folder_and_apart() {
    let folder = Folder::new();
    let job = "groups = 1
        buffer = [{ name = '../y', zeros = 1, dtype = 'u8' }, { name = '.._y', zeros = 1, dtype = 'u8' }]";
    let paths = all_outputs(folder.load_file(job).unwrap()).save(folder.0.path()).unwrap();
    assert_eq!(paths, [".._y.npy", ".._y_.npy"].map(|name| folder.0.path().join(name)));
}

#[test]
fn nothing_is_written_if_an_output_would_replace_an_input() {
    let folder = Folder::new().with("y.npy", f32_npy(&[1.0]));
    let keys = "zeros = 1\ndtype = 'u8'\n[[buffer]]\nname = 'y'\ndata = 'y.npy'";
    let error =
        all_outputs(folder.load(keys).unwrap()).save(&folder.0.path().join(".")).unwrap_err();
    assert!(error.message().ends_with("it is an input of this job"), "{error}");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}
